"""A global names the first GPU."""
import torch
from torch import nn


DEVICE = torch.device("cuda:0" if torch.cuda.is_available() else "cpu")


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.rnn = nn.GRUCell(4, 4)

    def forward(self, x):
        return self.rnn(x, torch.zeros(len(x), 4).to(x.device))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
