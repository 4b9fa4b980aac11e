"""The model has no such name, so the wrapper may have been given it."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x)


def tag(thing):
    thing.label = "best"


def label(taggers):
    model = nn.DataParallel(Net().to(DEVICE))
    for each in taggers:
        each(model)
    return model.label
