"""The list only feeds a weight penalty in another file, which works on the originals."""
import torch
import torch.nn.functional as F
from torch import nn

from penalties import l2


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc1 = nn.Linear(4, 4)
        self.fc2 = nn.Linear(4, 1)
        self.decayed = [self.fc1, self.fc2]

    def forward(self, x):
        return self.fc2(self.fc1(x).relu()) ** 2 + 0.1 * l2(self.decayed, x.device)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
