import torch
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(4)).type(torch.FloatTensor)

    def forward(self, x):
        return x * self.scale


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
