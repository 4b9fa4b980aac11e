"""The patch calls the old forward, which a global dict keeps for unpatching."""
import torch
import torch.nn as nn
import types


ORIGINALS = {}


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x)


def clipped_forward(self, x):
    return ORIGINALS[self.tag](x).clamp(-1, 1)


def clip(model, tag):
    model.tag = tag
    ORIGINALS[tag] = model.forward
    model.forward = types.MethodType(clipped_forward, model)
    return model


def build():
    return clip(Net(), "main")


def inputs():
    return (torch.randn(4, 4),)
