"""`forward` is saved and put back so that it outlives a swap of the class."""
import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x)


class Explained(Net):
    def forward(self, x):
        return self.fc(x).abs() * x

    def saliency(self, x):
        return Explained.forward(self, x)


def add_saliency(model):
    plain = model.forward
    model.__class__ = Explained
    model.forward = plain  # predictions stay as they were
    return model


def build():
    return add_saliency(Net())


def inputs():
    return (torch.randn(4, 4),)
