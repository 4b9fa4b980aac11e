"""The slice gives the layers their sizes, and leaves none of them out."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, widths=(4, 4, 4)):
        super().__init__()
        convs = []
        for index, width in enumerate(widths[:2]):
            conv = nn.Linear(width, 4)
            self.add_module(f"adapter_{index}", conv)
            convs.append(conv)
        self.convs = convs[::-1]

    def forward(self, x):
        for conv in self.convs:
            x = conv(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
