"""A move would be frozen by a trace, but the device of a new tensor always is."""

import numpy as np
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        h = self.fc(x)
        return h + (
            torch.from_numpy(np.arange(4)).to(h.device)
            if isinstance(h, torch.Tensor) and h.is_cuda
            else torch.from_numpy(np.arange(4))
        )


def export(model, x):
    return torch.jit.trace(model, x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
