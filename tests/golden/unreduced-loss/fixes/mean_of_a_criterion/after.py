"""A loss layer takes the mean, and the script adds a penalty."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.criterion = nn.MSELoss()

    def forward(self, x):
        h = self.fc(x)
        return h, self.criterion(h, x)


def use():
    model = nn.DataParallel(Net().to(DEVICE))
    _, loss = model(torch.ones(4, 4))
    total = 0.5 * loss + model.module.fc.bias.sum()
    total.mean().backward()
    return total.mean().item()
