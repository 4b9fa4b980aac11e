"""The model may be bare."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.width = 4

    def forward(self, x):
        return self.fc(x)


def width(is_parallel):
    model = Net()
    if is_parallel:
        model = nn.DataParallel(model)
    return model.width


def use():
    return [width(True), width(False)]
