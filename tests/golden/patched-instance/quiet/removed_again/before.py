"""The patch is deleted afterwards, and a class is patched as a whole."""
import types

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)


def run(self, x):
    return self.fc(x)


Net.forward = run


def build():
    model = Net()
    model.forward = types.MethodType(run, model)
    model(torch.ones(1, 4))
    del model.forward
    return model


def inputs():
    return (torch.randn(4, 4),)
