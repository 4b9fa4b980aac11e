"""The rows of a plain tensor are spread into a helper's arguments."""
import torch
import torch.nn as nn


def normalise(x, mean, std):
    return (x - mean) / std


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.stats = torch.tensor([[0.5, 0.4, 0.4, 0.3], [0.2, 0.2, 0.3, 0.3]])
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        h = self.fc(normalise(x, *self.stats))
        return h * self.stats[1]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
