"""The dict is changed, but never loaded back."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList([nn.Linear(4, 4) for _ in range(2)])

    def forward(self, x):
        return self.layers[1](self.layers[0](x))


def save(model, path):
    state = model.state_dict()
    for key, value in state.items():
        state[key] = value.cpu()
    torch.save(state, path)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
