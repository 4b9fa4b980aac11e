"""from_numpy takes no device."""

import numpy as np
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        ramp = torch.from_numpy(np.arange(4)).to(x.device).float()
        return self.fc(x) * ramp


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
