"""A stored method only records a running peak, which reaches the original because it is bound to it."""
import torch
import torch.nn as nn
from dpfix.verify import two_devices


class Observed(nn.Module):
    def __init__(self, mode="peak"):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.register_buffer("threshold", torch.tensor(6.0))
        self.peak = 0.0
        self.observe = self._peak if mode == "peak" else self._ignore

    def _peak(self, h):
        self.peak = max(self.peak, h.abs().max().item() / self.threshold.item())

    def _ignore(self, h):
        pass

    def forward(self, x):
        h = self.fc(x)
        self.observe(h)
        return h


def build():
    return Observed()


def check(model):
    with two_devices():
        torch.manual_seed(0)
        net = build().cuda()
        out = nn.DataParallel(net)(torch.arange(16.0).view(4, 4).cuda())
        return net.peak > 0


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
