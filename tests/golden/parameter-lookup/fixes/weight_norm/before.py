"""Under weight_norm, weight lags behind a conversion."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        nn.utils.weight_norm(self.fc)

    def forward(self, x):
        return self.fc(x.to(next(self.parameters()).dtype))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
