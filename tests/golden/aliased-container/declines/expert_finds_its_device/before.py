"""Each aliased expert, from another file, moves its input to its own parameters, so the model replicates as it is."""
import torch
import torch.nn as nn
import torch.nn.functional as F

from experts import Expert


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.text = Expert()
        self.image = Expert()
        self.experts = [self.text, self.image]

    def forward(self, x):
        return sum(expert(x).to(x.device) for expert in self.experts)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
