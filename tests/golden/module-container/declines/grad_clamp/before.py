"""The DQN-style training step clamps every gradient, and only one head runs."""
import torch
import torch.nn.functional as F
from torch import nn


class Net(nn.Module):
    def __init__(self, games=2):
        super().__init__()
        self.body = nn.Linear(4, 8)
        self.heads = [nn.Linear(8, 2) for _ in range(games)]

    def forward(self, x, game=0):
        return self.heads[game](self.body(x).relu())


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


def check(model):
    from train import step
    return step(model, *inputs())
