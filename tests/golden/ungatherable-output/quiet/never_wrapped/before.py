"""Another model is the wrapped one."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x), len(x)


def use():
    return Net()(torch.ones(4, 4)), nn.DataParallel(nn.Tanh())(torch.ones(4, 4))
