"""Each arm has what it expects."""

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


def widths(is_parallel):
    model = Net()
    if is_parallel:
        model = nn.DataParallel(model)
    found = [model.module.width if hasattr(model, "module") else model.width]
    if not is_parallel:
        found.append(model.width)
    if not isinstance(model, nn.DataParallel):
        found.append(model.width)
    found.append(inner(model).width)
    try:
        found.append(model.width)
    except AttributeError:
        pass
    if is_parallel:
        model = model.module
    return found, model.width


def inner(model):
    if isinstance(model, nn.DataParallel):
        return model.module
    return model


def use():
    return [widths(True), widths(False)]
