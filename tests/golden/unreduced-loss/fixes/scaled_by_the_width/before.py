"""The second size is not the batch's."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        _, width = x.shape
        return (self.fc(x) / width).pow(2).sum(list(range(1, x.dim()))).mean()


def use():
    model = nn.DataParallel(Net().to(DEVICE))
    return model(torch.ones(4, 4)).item()
