"""An index, a rebound tensor, and host arithmetic whose result is moved."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.order = torch.tensor([3, 2, 1, 0])
        self.mean = torch.ones(4)
        self.steps = torch.arange(4.0)
        self.inverse = torch.log(torch.tensor(2.0))

    def forward(self, x):
        self.mean = self.mean.type_as(x)
        ramp = (self.steps * torch.arange(4)).to(x.device)
        return (x[:, self.order] - self.mean + ramp) * self.inverse


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
