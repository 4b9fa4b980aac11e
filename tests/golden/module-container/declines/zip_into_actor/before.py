"""A plain actor takes the learner's weights by position."""
import torch
import torch.nn as nn
import torch.nn.functional as F

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.aux = [nn.Linear(4, 4) for _ in range(2)]
        self.policy = nn.Linear(4, 4)

    def forward(self, x):
        return self.policy(x), sum(head(x) for head in self.aux)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


def check(model):
    from rollout import make_actor
    return make_actor(model).weight.sum().item()
