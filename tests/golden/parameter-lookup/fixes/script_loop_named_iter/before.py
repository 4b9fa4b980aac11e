"""The script's top-level training loop calls its counter `iter`."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        l2 = sum(p.pow(2).sum() for p in self.parameters())
        return self.fc(x) + 0.1 * l2


max_iters = 2
model = Net()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
for iter in range(max_iters):
    optimizer.zero_grad()
    model(torch.randn(4, 4)).mean().backward()
    optimizer.step()


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
