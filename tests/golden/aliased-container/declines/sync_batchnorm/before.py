"""convert_sync_batchnorm replaces the registered norm, and the list keeps the old one with the same weights."""
import torch
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.bn = nn.BatchNorm1d(4)
        self.steps = [self.fc, self.bn]

    def forward(self, x):
        for step in self.steps:
            x = step(x)
        return x


def build():
    return nn.SyncBatchNorm.convert_sync_batchnorm(Net().cuda())


def inputs():
    return (torch.randn(4, 4).cuda(),)
