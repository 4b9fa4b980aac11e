"""A logger reads the weight of every child but the dropout."""
import torch
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.drop = nn.Dropout(0.0)
        self.layers = [nn.Linear(4, 4) for _ in range(2)]
        self.out = nn.Linear(4, 2)

    def forward(self, x):
        for layer in self.layers:
            x = torch.tanh(layer(x))
        return self.out(x)


def check(model):
    for name, child in model.named_children():
        if not isinstance(child, nn.Dropout):
            print(name, child.weight.shape)
    return True


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
