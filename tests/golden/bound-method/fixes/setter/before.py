"""A setter must also remove what an old pickle left in the instance."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.a, self.b = nn.Linear(4, 4), nn.Linear(4, 4)
        self.op = self._first

    def switch(self):
        self.op = self._second

    def _first(self, x):
        return self.a(x)

    def _second(self, x):
        return self.b(x)

    def forward(self, x):
        return self.op(x)


def check(model):
    x = torch.ones(1, 4)
    model.switch()
    assert torch.equal(model(x), model.b(x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
