"""Only the Linear layers of the list are put in a ModuleList; the norms are forgotten."""
import torch
import torch.nn as nn
import torch.nn.functional as F

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = []
        for _ in range(2):
            self.layers += [nn.Linear(4, 4), nn.LayerNorm(4), nn.ReLU()]
        self.linears = nn.ModuleList([m for m in self.layers if isinstance(m, nn.Linear)])

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
