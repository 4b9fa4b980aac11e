"""A closure hook fills the original's dict."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4))
        self.taps = {}
        self.body[0].register_forward_hook(self._tap("first"))

    def _tap(self, name):
        def hook(layer, args, result):
            self.taps[name] = result

        return hook

    def forward(self, x):
        return self.body(x) + self.taps.setdefault("first")


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
