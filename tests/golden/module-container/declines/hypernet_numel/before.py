"""A hypernetwork is sized by the target's parameter count; the target's list is a fixed random projection."""
import torch
import torch.nn as nn
import torch.nn.functional as F


class Target(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = [nn.Linear(4, 4) for _ in range(2)]
        self.out = nn.Linear(4, 2, bias=False)

    def forward(self, x, delta):
        for layer in self.layers:
            x = torch.tanh(layer(x))
        return self.out(x) + torch.bmm(delta.view(-1, 2, 4), x.unsqueeze(2)).squeeze(2)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.target = Target()
        size = sum(p.numel() for p in self.target.parameters())
        self.hyper = nn.Linear(4, size)

    def forward(self, x):
        return self.target(x, self.hyper(x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
