"""The caller would get one for each GPU."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x), torch.zeros(1)


def use():
    model = nn.DataParallel(Net().to(DEVICE))
    _, extra = model(torch.ones(4, 4))
    return 1 if extra else 0
