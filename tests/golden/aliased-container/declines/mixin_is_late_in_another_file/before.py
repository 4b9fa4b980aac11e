"""The subclass that would need the decorator is in another file."""

import torch
from torch import nn


class Steps:
    def __init__(self):
        self.fc = nn.Linear(4, 4)
        self.steps = [self.fc]

    def run(self, x):
        return self.steps[0](x)
