"""EWC squares the gradient of every parameter, and only one listed head runs."""
import torch
import torch.nn as nn
import torch.nn.functional as F

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(4, 4)
        self.heads = [nn.Linear(4, 2) for _ in range(3)]
        self.task = 0

    def forward(self, x):
        return self.heads[self.task](self.body(x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


def check(model):
    from ewc import importance
    return importance(model, torch.ones(4, 4))['body.weight']
