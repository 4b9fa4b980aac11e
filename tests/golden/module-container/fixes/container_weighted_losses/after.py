"""These losses hold buffers, so registering them adds keys, which the run must announce."""

import torch
from torch import nn


ADDS_KEYS = True


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.losses = nn.ModuleList(
            [nn.CrossEntropyLoss(torch.ones(4), reduction="none") for _ in range(2)]
        )

    def forward(self, x):
        return sum(loss(self.fc(x), x.argmax(1)) for loss in self.losses)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
