"""The number of the GPU is compared, so a bare "cuda" would not do."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, gpu):
        super().__init__()
        self.gpu = gpu
        self.rnn = nn.GRU(4, 3, batch_first=True)

    def forward(self, x):
        return self.rnn(x.unsqueeze(1), self.first_state(x.size(0)))[0]

    def first_state(self, n):
        return torch.zeros(1, n, 3, device=torch.device("cuda", self.gpu))


def build():
    return Net(0)


def inputs():
    return (torch.randn(4, 4),)
