"""The first states of an LSTM are two variables."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.rnn = nn.LSTM(4, 3, batch_first=True)

    def forward(self, x):
        h = torch.zeros(1, x.size(0), 3, device=x.device)
        c = torch.zeros(1, x.size(0), 3, device=x.device)
        out, _ = self.rnn(x.unsqueeze(1), (h, c))
        return out


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
