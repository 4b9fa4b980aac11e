"""A stored method is set only on one branch, and read with getattr(..., None)."""
import torch
import torch.nn as nn


class Block(nn.Module):
    def __init__(self, refine):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        if refine:
            self.extra = nn.Linear(4, 4)
            self.post = self._refine

    def _refine(self, h):
        return h + self.extra(h)

    def forward(self, x):
        h = self.fc(x)
        post = getattr(self, "post", None)
        if post is not None:
            h = post(h)
        return h


def build():
    return nn.Sequential(Block(False), Block(True))


def inputs():
    return (torch.randn(4, 4),)
