"""The patch keeps the old head, which is then swapped for a new one."""

import types

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(4, 4)
        self.fc = nn.Linear(4, 3)
        self.temperature = 1.0

    def encode(self, x):
        return self.body(x).relu()

    def forward(self, x):
        return self.fc(self.encode(x)) / self.temperature


DEVICE = torch.device("cuda:0" if torch.cuda.is_available() else "cpu")


def learn_without_forgetting(model, classes):
    old_head = model.fc
    old_head.requires_grad_(False)

    def forward(self, x):
        h = self.encode(x)
        return self.fc(h), old_head(h)

    model.forward = types.MethodType(forward, model)
    model.fc = nn.Linear(4, classes).to(DEVICE)
    return model


def build():
    return learn_without_forgetting(Net().to(DEVICE), 5)


def inputs():
    return (torch.randn(4, 4),)
