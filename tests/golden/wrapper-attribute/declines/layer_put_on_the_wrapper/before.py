"""Its keys would change."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x)


def use():
    model = nn.DataParallel(Net().to(DEVICE))
    model.fc = nn.Linear(4, 2)
    assert model(torch.ones(4, 4)).size(1) == 2
