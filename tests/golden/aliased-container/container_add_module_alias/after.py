"""Convs are registered with add_module, but forward reaches them through a reversed plain list,
which on a replica still holds the originals. Checkpoints use the add_module names."""
import torch
import torch.nn.functional as F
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


class TopDownMerger(nn.Module):
    adapters = _ChildrenByName()

    def __init__(self, in_channels=3, width=8, strides=(1, 2, 4)):
        super().__init__()
        adapters = []
        for stride in strides:
            conv = nn.Conv2d(in_channels, width, kernel_size=stride, stride=stride)
            self.add_module(f"adapter_s{stride}", conv)
            adapters.append(conv)
        self.adapters = adapters[::-1]  # coarsest first

    def forward(self, image):
        merged = self.adapters[0](image)
        for adapter in self.adapters[1:]:
            merged = adapter(image) + F.interpolate(merged, scale_factor=2.0)
        return merged


def build():
    return TopDownMerger()


def inputs():
    return (torch.randn(4, 3, 8, 8),)
