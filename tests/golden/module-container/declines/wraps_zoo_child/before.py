"""The listed heads wrap a child of a backbone that is looked up by name."""
import torch
import torch.nn as nn
import torch.nn.functional as F

import zoo


class Head(nn.Module):
    def __init__(self, proj):
        super().__init__()
        self.proj = proj
        self.out = nn.Linear(4, 2)

    def forward(self, h):
        return self.out(self.proj(h))


class Net(nn.Module):
    def __init__(self, arch='tiny'):
        super().__init__()
        self.heads = []
        self.backbone = getattr(zoo, arch)()
        for _ in range(2):
            self.heads.append(Head(self.backbone.proj))

    def forward(self, x):
        h = self.backbone(x)
        return sum(head(h) for head in self.heads)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
