"""No assignment shows the bare model."""

import dataclasses

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


@dataclasses.dataclass
class Trainer:
    model: nn.Module

    def __post_init__(self):
        if torch.cuda.device_count() > 1:
            self.model = nn.DataParallel(self.model)

    def width(self):
        return self.model.width


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.width = 4

    def forward(self, x):
        return self.fc(x)


def use():
    return Trainer(Net()).width()
