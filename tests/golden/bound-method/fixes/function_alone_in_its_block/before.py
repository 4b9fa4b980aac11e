"""Moving the function would leave an empty block."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self, a=True):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        if a:

            def step(x):
                return self.fc(x)

        if a:
            self.op = step
        else:
            self.op = torch.relu

    def forward(self, x):
        return self.op(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
