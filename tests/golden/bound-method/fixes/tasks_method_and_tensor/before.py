"""One table holds a bound method and a tensor for each task, and the project traces."""

import torch
from torch import nn

DEVICE = torch.device("cuda:0" if torch.cuda.is_available() else "cpu")


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.depth, self.normal = nn.Linear(4, 3), nn.Linear(4, 3)
        self.tasks = [
            (self._depth, torch.tensor([1.0, 2.0, 3.0], device=DEVICE)),
            (self._normal, torch.tensor([0.5, 0.5, 1.0], device=DEVICE)),
        ]

    def _depth(self, x):
        return self.depth(x).exp()

    def _normal(self, x):
        return self.normal(x).tanh()

    def forward(self, x):
        return torch.cat([head(x) * scale for head, scale in self.tasks], 1)


def export(model, example, path):
    torch.jit.trace(model, example).save(path)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
