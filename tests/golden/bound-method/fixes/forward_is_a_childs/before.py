"""forward is handed to a child."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(4, 4)
        self.forward = self.body.forward


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
