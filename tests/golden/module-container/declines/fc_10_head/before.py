"""A deep list `fc` with activations stands beside the CIFAR heads fc_10 and fc_100."""
import torch
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Module):
    def __init__(self, depth=6):
        super().__init__()
        self.fc = []
        for _ in range(depth):
            self.fc.append(nn.Linear(4, 4))
            self.fc.append(lambda t: t * torch.sigmoid(t))
        self.fc_10 = nn.Linear(4, 10)
        self.fc_100 = nn.Linear(4, 100)

    def forward(self, x):
        for step in self.fc:
            x = step(x)
        return self.fc_10(x), self.fc_100(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
