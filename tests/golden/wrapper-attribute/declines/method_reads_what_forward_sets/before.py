"""It would compute with a stale value."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.last = None

    def forward(self, x):
        self.last = self.fc(x)  # dpfix: ignore[lost-state]
        return self.last

    def penalty(self):
        return self.last.sum()


def use():
    model = nn.DataParallel(Net().to(DEVICE))
    model(torch.ones(4, 4))
    return model.penalty()
