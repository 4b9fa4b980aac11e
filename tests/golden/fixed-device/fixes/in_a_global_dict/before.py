"""The options of the run name the device."""

import torch
from options import CONFIGS
from torch import nn


class Net(nn.Module):
    def forward(self, x):
        return x * torch.arange(4).to(CONFIGS["device"])
