import torch
from torch import nn


import types
from layers import Stack

def scaled_forward(self, x, scale=1.0):
    return self.fc(x) * scale * 2

def patch(block):
    block.forward = types.MethodType(scaled_forward, block)

def build():
    model = Stack()
    patch(model.blocks[0])
    return model

def inputs():
    return (torch.randn(4, 4),)
