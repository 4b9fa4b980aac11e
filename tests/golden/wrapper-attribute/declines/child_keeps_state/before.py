"""The child's attribute is set on replicas only."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Gate(nn.Module):
    def forward(self, x):
        self.open = x.sigmoid()
        return x * self.open


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.gate = Gate()

    def forward(self, x):
        return self.gate(self.fc(x))


def use():
    model = nn.DataParallel(Net().to(DEVICE))
    model(torch.ones(4, 4))
    return model.gate.open
