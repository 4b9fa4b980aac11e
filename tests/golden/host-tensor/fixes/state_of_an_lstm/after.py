"""The first state of an LSTM is a pair of host tensors."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.rnn = nn.LSTM(4, 3, batch_first=True)

    def forward(self, x):
        state = self.first_state(x.size(0))
        out, _ = self.rnn(
            x.unsqueeze(1), (state[0].to(x.device), state[1].to(x.device))
        )
        return out

    def first_state(self, n):
        return torch.zeros(1, n, 3), torch.zeros(1, n, 3)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
