"""The caller's keys cannot be read."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self, tasks=("seg", "depth")):
        super().__init__()
        self.hs = {t: nn.Linear(4, 4) for t in tasks}

    def forward(self, x):
        return {t: h(x) for t, h in self.hs.items()}


def build():
    return Net("color type".split())


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
