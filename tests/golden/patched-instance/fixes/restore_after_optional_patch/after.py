"""The patch may not have happened, so there may be nothing to delete."""
import torch
from torch import nn


def probe(model, sample, halve):
    had_own_forward = "forward" in vars(model)
    old = model.forward
    if halve:
        model.forward = lambda x: old(x) / 2
    result = model(sample)
    model.forward = old
    if not had_own_forward and "forward" in vars(model):
        del model.forward
    return result


def build():
    model = nn.Linear(4, 4)
    probe(model, torch.ones(1, 4), halve=True)
    probe(model, torch.ones(1, 4), halve=False)
    return model


def inputs():
    return (torch.randn(4, 4),)
