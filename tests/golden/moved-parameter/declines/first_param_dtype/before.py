"""The evaluation script casts inputs to the dtype of the first parameter."""
import torch
import torch.nn.functional as F
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.log_sigma = nn.Parameter(torch.zeros(4)).double()

    def forward(self, x):
        return self.fc(x).double() * self.log_sigma.exp()


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


def check(model):
    from evaluate import predict
    return predict(model, [[1, 2, 3, 4]])
