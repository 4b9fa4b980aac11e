"""A trace would freeze the input's device."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x), torch.empty(0)


def predict(x):
    return nn.DataParallel(Net())(x)


def export(x):
    return torch.jit.trace(Net(), x)
