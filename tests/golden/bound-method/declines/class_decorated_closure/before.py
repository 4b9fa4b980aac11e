"""The stored closure is wrapped by a decorator that is a class."""
import torch
import torch.nn as nn


class timed:
    def __init__(self, function):
        self.function, self.calls = function, 0

    def __call__(self, *args):
        self.calls += 1
        return self.function(*args)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

        @timed
        def step(x):
            return self.fc(x).relu()

        self.step = step

    def forward(self, x):
        return self.step(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
