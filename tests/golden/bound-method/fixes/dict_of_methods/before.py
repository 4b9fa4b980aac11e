"""A dict of methods, one of them private."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.ops = {"once": self.__once, "relu": torch.relu}
        self.ops["twice"] = self._twice

    def __once(self, x):
        return self.fc(x)

    def _twice(self, x):
        return self.fc(self.fc(x))

    def forward(self, x):
        return sum(self.ops[name](x) for name in ("once", "twice", "relu"))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
