"""The base keeps `_scales` and the subclass `scales`, both lists of parameters."""
import torch
import torch.nn as nn
import torch.nn.functional as F

class Base(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self._scales = [nn.Parameter(torch.rand(4)) for _ in range(2)]

    def forward(self, x):
        for scale in self._scales:
            x = self.fc(x) * scale
        return x


class Net(Base):
    def __init__(self):
        super().__init__()
        self.scales = [nn.Parameter(torch.rand(4)) for _ in range(2)]

    def forward(self, x):
        h = super().forward(x)
        return h * self.scales[0] + x * self.scales[1]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
