"""Only the number is reduced, and not what the call gives."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        h = self.fc(x)
        return h.pow(2).mean() if self.training else h


def use():
    net = nn.DataParallel(Net().to(DEVICE))
    net(torch.ones(4, 4)).mean().backward()
    return net.eval()(torch.ones(4, 4))
