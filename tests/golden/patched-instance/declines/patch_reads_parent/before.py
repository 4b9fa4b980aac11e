"""Each block's new forward reads a gate from the parent, which a registry builds."""

import types

import torch
from torch import nn

import zoo


def share_gate(model):
    def forward(self, x):
        return nn.functional.linear(x, self.weight, self.bias) * model.gate

    for block in model.blocks:
        block.forward = types.MethodType(forward, block)
    return model


def build():
    return share_gate(zoo.create("tiny"))


def inputs():
    return (torch.randn(4, 4),)
