"""The output is brought to the global device, where the data set's statistics live."""

import torch
from torch import nn

DEVICE = torch.device("cuda:0" if torch.cuda.is_available() else "cpu")
TARGET_MEAN = torch.tensor([10.0, 20.0, 5.0]).to(DEVICE)
TARGET_STD = torch.tensor([2.0, 4.0, 1.0]).to(DEVICE)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 3)

    def forward(self, x):
        out = self.fc(x).to(DEVICE)
        return out * TARGET_STD + TARGET_MEAN


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
