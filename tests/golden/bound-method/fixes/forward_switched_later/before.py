"""A later method replaces forward."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc, self.norm = nn.Linear(4, 4), nn.LayerNorm(4)

    def fuse(self):
        del self.norm
        self.forward = self.forward_fused
        return self

    def forward(self, x):
        """Normalised."""
        return self.norm(self.fc(x))

    def forward_fused(self, x):
        return self.fc(x)


def build():
    return Net().fuse()


def inputs():
    return (torch.randn(4, 4),)
