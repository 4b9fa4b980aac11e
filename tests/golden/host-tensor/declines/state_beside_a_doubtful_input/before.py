"""The input may be packed, so a pair cannot follow it unguarded."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.rnn = nn.LSTM(4, 3, batch_first=True)

    def first_state(self):
        return torch.zeros(1, 3), torch.zeros(1, 3)

    def forward(self, steps):
        state = self.first_state()
        return self.rnn(steps, state)[0]


def export(model, x):
    return torch.jit.trace(model, x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
