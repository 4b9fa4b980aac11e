import torch
from torch import nn


import contextlib

@contextlib.contextmanager
def swapped_forward(target, replacement):
    old = target.forward
    target.forward = replacement
    try:
        yield
    finally:
        target.forward = old

class Net(nn.Linear):
    def __init__(self):
        super().__init__(4, 4)

def build():
    model = Net()
    with swapped_forward(model, lambda x: x):
        model(torch.ones(1, 4))
    return model

def check(model):
    with swapped_forward(Net, lambda self, x: x):
        return model(torch.ones(1, 4)).tolist()

def inputs():
    return (torch.randn(4, 4),)
