"""A method zeroes every buffer, and the constant must not be one of them."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.register_buffer("count", torch.zeros(1))
        self.mean = torch.tensor([0.5, 0.4, 0.4, 0.3])

    def reset(self):
        for buffer in self.buffers():
            buffer.zero_()

    def forward(self, x):
        return self.fc(x) - self.mean.to(x.device)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


def check(model):
    model.reset()
    return model(*inputs())
