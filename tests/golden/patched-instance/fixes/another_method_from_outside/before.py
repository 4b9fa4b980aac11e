"""Outside code points forward at another bound method."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def fused(self, x):
        return self.fc(x)


def build():
    model = Net()
    model.forward = model.fused
    return model


def inputs():
    return (torch.randn(4, 4),)
