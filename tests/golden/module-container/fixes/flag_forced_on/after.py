"""The listed filters get learn_gain=False, but their constructor forces it on for one mode."""
import torch
import torch.nn as nn
import torch.nn.functional as F


class Filter(nn.Module):
    def __init__(self, mode, learn_gain):
        super().__init__()
        self.register_buffer("window", torch.hann_window(4), persistent=False)
        if mode == "adaptive":
            learn_gain = True
        self.gain = None
        if learn_gain:
            self.gain = nn.Parameter(torch.ones(4))

    def forward(self, x):
        x = x * self.window
        return x if self.gain is None else x * self.gain


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList(
            [Filter(mode, learn_gain=False) for mode in ("fixed", "adaptive")]
        )
        self.out = nn.Linear(4, 2)

    def forward(self, x):
        for layer in self.layers:
            x = torch.tanh(layer(x))
        return self.out(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
