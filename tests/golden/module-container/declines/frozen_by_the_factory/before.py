"""The factory freezes what it makes."""

import torch
import torch.nn as nn


def get_teacher(i):
    m = nn.Sequential(nn.Linear(4, 4), nn.Dropout(0.5))
    m.eval()
    for p in m.parameters():
        p.requires_grad = False
    return m


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.teachers = [get_teacher(i) for i in range(2)]

    def forward(self, x):
        with torch.no_grad():
            t = sum(m(x) for m in self.teachers)
        return self.fc(x) + t


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
