import torch
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(4, dtype=torch.float64)).float()

    def forward(self, x):
        return x * self.scale


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


def check(model):
    from tune import override

    override(model, {"scale": torch.full((4,), 2.0)})
    return model(torch.ones(4, 4)).tolist()
