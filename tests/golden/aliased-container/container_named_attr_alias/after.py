"""Named submodules are collected again in a list literal, which is conditionally extended;
replicas get new named attributes but share the old list."""
import torch
from torch import nn


class _ChildrenByName:
    """A plain list of child modules, in which each DataParallel replica finds its own copies."""

    def __set_name__(self, owner, name):
        self.name = name

    def __set__(self, module, value):
        module.__dict__[self.name] = value
        module.__dict__["_original_children"] = module._modules

    def __get__(self, module, owner=None):
        if module is None:
            return self
        if self.name not in module.__dict__:
            return module.__getattr__(self.name)
        value = module.__dict__[self.name]
        originals = module.__dict__.get("_original_children", module._modules)
        if originals is module._modules:
            return value
        copies = {child: getattr(module, name) for name, child in originals.items()}
        return [copies.get(child, child) for child in value]


class BandDistance(nn.Module):
    scorers = _ChildrenByName()

    def __init__(self, bins=6, with_treble=True):
        super().__init__()
        self.bass = nn.Linear(bins, 1, bias=False)
        self.middle = nn.Linear(bins, 1, bias=False)
        self.scorers = [self.bass, self.middle]
        if with_treble:
            self.treble = nn.Linear(bins, 1, bias=False)
            self.scorers += [self.treble]

    def forward(self, reference, estimate):
        gap = (reference - estimate).square()
        total = 0
        for band in range(len(self.scorers)):
            total = total + self.scorers[band](gap[:, band])
        return total


def build():
    return BandDistance()


def inputs():
    return (torch.randn(4, 3, 6), torch.randn(4, 3, 6))
