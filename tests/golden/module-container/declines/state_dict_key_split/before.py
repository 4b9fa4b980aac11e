"""The exporter splits each state_dict key into layer and kind."""
import torch
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = [nn.Linear(4, 4) for _ in range(2)]
        self.out = nn.Linear(4, 2)

    def forward(self, x):
        for layer in self.layers:
            x = torch.tanh(layer(x))
        return self.out(x)


def check(model):
    from export import to_caffe
    return to_caffe(model)["out"]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
