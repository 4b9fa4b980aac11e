"""A term that is switched off stays 0."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.is_smooth = False

    def forward(self, x):
        h, wiggle = self.fc(x), 0
        if self.is_smooth:
            wiggle += h.abs().sum(1)
        return h, {"wiggle": wiggle}


def use():
    model = nn.DataParallel(Net().to(DEVICE))
    return model(torch.ones(4, 4))
