"""The batch gets there through `append`."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        parts = []
        parts.append(self.fc(x))
        return (torch.cat(parts) * self.fc.bias).sum()


def use():
    model = nn.DataParallel(Net().to(DEVICE))
    return model(torch.ones(4, 4)).sum().item()
