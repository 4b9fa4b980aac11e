"""Deleting would skip the other assignment."""
import torch
from torch import nn


def probe(model, log):
    old = model.forward
    model.forward = lambda x: x
    model.forward = log["last"] = old


def build():
    model = nn.Linear(4, 4)
    probe(model, {})
    return model


def inputs():
    return (torch.randn(4, 4),)
