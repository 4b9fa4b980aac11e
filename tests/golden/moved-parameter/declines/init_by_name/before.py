"""An initialiser chosen by name gets all parameters, and would overwrite the converted gain."""
import torch
import torch.nn.functional as F
from torch import nn

import schemes


class Net(nn.Module):
    def __init__(self, init="small_uniform"):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.gain = nn.Parameter(torch.ones(4, dtype=torch.float64)).float()
        getattr(schemes, init + "_init")(self.parameters())

    def forward(self, x):
        return self.fc(x) * self.gain


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
