"""The tensor stays on the host only if the input does."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        ramp = torch.arange(4)
        if x.is_cuda:
            ramp = ramp.cuda()
        ones = torch.ones(4).cuda() if x.is_cuda else torch.ones(4)
        return self.fc(x) + ramp + ones


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
