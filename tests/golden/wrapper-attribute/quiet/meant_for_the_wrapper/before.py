"""The script keeps its own values there."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.width = 4

    def forward(self, x):
        return self.fc(x) * self.width


def use():
    model = nn.DataParallel(Net().to(DEVICE))
    model.epoch = 3
    model.width = model.module.width
    return model.epoch, model.width, model.training
