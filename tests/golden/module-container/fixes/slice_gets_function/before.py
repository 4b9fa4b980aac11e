"""A method takes a slice of the list and appends a function to the slice."""
import torch
import torch.nn as nn
import torch.nn.functional as F

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = [nn.Linear(4, 4) for _ in range(3)]

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        return x

    def embed(self, x):
        steps = self.layers[:-1]
        steps.append(F.normalize)
        for step in steps:
            x = step(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


def check(model):
    return model.embed(torch.ones(2, 4)).tolist()


ADDS_KEYS = True
