"""The next call reads the hidden state."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.rnn = nn.GRUCell(4, 4)
        self.hidden = None

    def forward(self, x):
        out = self.rnn(x, self.hidden)
        self.hidden = out.detach()
        return out


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
