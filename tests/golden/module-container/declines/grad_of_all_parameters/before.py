import torch
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(4, 4)
        self.heads = [nn.Linear(4, 4) for _ in range(3)]
        self.task = 0

    def forward(self, x):
        return self.heads[self.task](self.body(x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


def check(model):
    from meta import inner_step

    return inner_step(model, torch.ones(4, 4))
