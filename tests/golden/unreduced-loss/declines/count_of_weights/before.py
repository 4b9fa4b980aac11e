"""Each replica gives the same whole number, which has no mean."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return (self.fc.weight != 0).sum()


def use():
    model = nn.DataParallel(Net().to(DEVICE))
    return model(torch.ones(4, 4)).item()
