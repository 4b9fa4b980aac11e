"""The tensor is always on the GPU, and meets what unknown layers give."""

import torch
from torch import nn
from torch.autograd import Variable


class Mixed(nn.Module):
    def __init__(self, kinds):
        super().__init__()
        self.ops = nn.ModuleList(kind() for kind in kinds)

    def forward(self, x, weights):
        return sum(w * op(x) for w, op in zip(weights, self.ops))


class Net(nn.Module):
    def __init__(self, kinds):
        super().__init__()
        self.stem = nn.Linear(4, 4)
        self.mixed = Mixed(kinds)
        self.alphas = Variable(0.1 * torch.ones(2).cuda(), requires_grad=True)

    def forward(self, x):
        h = self.stem(x)
        return self.mixed(h, self.alphas.softmax(0))


def build():
    return Net([getattr(nn, name) for name in ("ReLU", "Tanh")]).cuda()


def inputs():
    return (torch.randn(4, 4),)
