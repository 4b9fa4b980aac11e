"""Only one of the entries is a tensor."""

import time

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x).mean()


def use():
    model = nn.DataParallel(Net().to(DEVICE))
    stats = {"loss": model(torch.ones(4, 4)), "time": time.time()}
    return ["%.1f" % (2 * value) for value in stats.values()]
