"""forward compares the weights' device with the input's, and moves the model if they differ."""
import torch
import torch.nn as nn
from dpfix.verify import two_devices


class Metric(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Linear(4, 4)

    def forward(self, x):
        if next(self.parameters()).device != x.device:
            self.to(x.device)
        return self.features(x).pow(2)


def build():
    return Metric()


def check(model):
    with two_devices():
        return model(torch.ones(4, 4).cuda()).tolist()


def inputs():
    return (torch.randn(4, 4),)
