"""Nothing is gathered."""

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
    return nn.DataParallel(Net().to(DEVICE), device_ids=[0])(torch.ones(4, 4)).item()
