"""A loop over parameters() would overwrite the gates."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.gates = [nn.Parameter(torch.zeros(4, 4)) for _ in range(2)]
        for p in self.parameters():
            if p.dim() > 1:
                nn.init.ones_(p)

    def forward(self, x):
        return self.fc(x) + x @ self.gates[0] + x @ self.gates[1]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
