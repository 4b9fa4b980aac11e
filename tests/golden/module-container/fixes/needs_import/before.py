"""The file imports only single names."""
from torch import randn
from torch.nn import Linear, Module


class Net(Module):
    def __init__(self):
        super().__init__()
        self.layers = [Linear(4, 4), Linear(4, 4)]

    def forward(self, x):
        return self.layers[1](self.layers[0](x))


def inputs():
    return (randn(4, 4),)


def build():
    return Net()


ADDS_KEYS = True
