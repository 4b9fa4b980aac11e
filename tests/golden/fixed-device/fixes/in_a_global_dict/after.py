"""The options of the run name the device."""

import torch
from options import CONFIGS  # noqa: F401
from torch import nn


class Net(nn.Module):
    def forward(self, x):
        return x * torch.arange(4).to(x.device)
