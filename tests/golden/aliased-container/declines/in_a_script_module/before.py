"""A ScriptModule is replicated in another way."""

import torch
from torch import nn


class Net(torch.jit.ScriptModule):
    def __init__(self):
        super().__init__()
        self.a, self.b = nn.Linear(4, 4), nn.Linear(4, 4)
        self.steps = [self.a, self.b]

    def forward(self, x):
        return self.steps[1](self.steps[0](x))
