"""It asks first."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x)


def make():
    return nn.DataParallel(Net().to(DEVICE))


def use():
    model = make()
    if not isinstance(model, nn.DataParallel):
        model = nn.DataParallel(model)
    return model(torch.ones(4, 4))
