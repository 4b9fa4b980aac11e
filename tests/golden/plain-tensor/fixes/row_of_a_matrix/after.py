"""One index into a matrix gives no scalar."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.row = torch.randn(3, 4)[0]

    def forward(self, x):
        return x + self.row.to(x.device)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
