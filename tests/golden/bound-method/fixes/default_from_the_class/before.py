"""The signature names a class attribute that is defined below the constructor."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self, a=True):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.forward = self.a if a else self.b

    K = 2

    def a(self, x, k=K):
        return self.fc(x) * k

    def b(self, x, k=K):
        return self.fc(x) + k


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
