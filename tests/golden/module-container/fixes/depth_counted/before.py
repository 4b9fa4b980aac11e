import torch
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = [nn.Linear(4, 4) for _ in range(3)]
        self.out = nn.Linear(4, 4)
        depth = sum(1 for m in self.modules() if isinstance(m, nn.Linear))
        nn.init.normal_(self.out.weight, std=depth ** -0.5)

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        return self.out(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
