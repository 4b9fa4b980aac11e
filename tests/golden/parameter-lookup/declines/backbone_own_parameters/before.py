"""The backbone is passed in, and its class narrows parameters() to the adapter."""
import torch
import torch.nn as nn
from adapters import Adapted


class Regularised(nn.Module):
    def __init__(self, backbone):
        super().__init__()
        self.backbone = backbone

    def forward(self, x):
        decay = sum(p.pow(2).sum() for p in self.backbone.parameters())
        return self.backbone(x).sum(1) + 0.1 * decay


def build():
    return Regularised(Adapted())


def inputs():
    return (torch.randn(4, 4),)
