"""`relu` is a layer of the model that is passed in."""

import torch
from torch import nn


class Trunk(nn.Module):
    def __init__(self, base):
        super().__init__()
        self.base = base

    def forward(self, x):
        return torch.flatten(self.base.layer1(self.base.relu(self.base.conv1(x))), 1)
