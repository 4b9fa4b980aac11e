"""The aliased experts, from another file, have the usual `device` property, and forward goes to them and back."""
import torch
import torch.nn as nn
import torch.nn.functional as F
from experts import Expert


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.left = Expert()
        self.right = Expert()
        self.experts = [self.left, self.right]

    def forward(self, x):
        out = 0
        for expert in self.experts:
            out = out + expert(x.to(expert.device)).to(x.device)
        return out


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
