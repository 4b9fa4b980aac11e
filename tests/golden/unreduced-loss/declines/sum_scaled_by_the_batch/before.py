"""The factor makes it a mean."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        scale = 1.0 / len(x)
        return self.fc(x).sum() * scale


def use():
    model = nn.DataParallel(Net().to(DEVICE))
    return model(torch.ones(4, 4)).item()
