import torch
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = [nn.Linear(4, 4) for _ in range(3)]
        for layer in self.layers:
            nn.init.eye_(layer.weight)

    def forward(self, x):
        for layer in self.layers:
            x = torch.tanh(layer(x))
        return x


def build():
    from train import make_model

    return make_model()


def inputs():
    return (torch.randn(4, 4),)
