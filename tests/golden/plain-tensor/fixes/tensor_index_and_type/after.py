"""Module.type() casts every buffer, an index too."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.order = torch.tensor([3, 2, 1, 0])

    def forward(self, x):
        return self.fc(x).index_select(1, self.order.to(x.device))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


def check(model):
    return model.type(torch.FloatTensor)(*inputs())
