"""The name that the import would bind is in use."""

from torch import randn
from torch.nn import Linear, Module


class Net(Module):
    def __init__(self, nn=2):
        super().__init__()
        self.layers = [Linear(4, 4) for _ in range(nn)]

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        return x


ADDS_KEYS = True
