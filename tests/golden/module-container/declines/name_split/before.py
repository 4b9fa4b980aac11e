"""The logger splits each parameter name into layer and kind."""
import torch
import torch.nn as nn
import torch.nn.functional as F

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc1 = nn.Linear(4, 4)
        self.hidden = [nn.Linear(4, 4) for _ in range(2)]

    def forward(self, x):
        x = self.fc1(x)
        for layer in self.hidden:
            x = F.relu(layer(x))
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


def check(model):
    from logger import summaries
    return summaries(model)['fc1/weight']
