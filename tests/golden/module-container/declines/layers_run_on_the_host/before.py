"""They would follow the model to its GPU."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.heads = [nn.Linear(4, 4) for _ in range(2)]

    def forward(self, x):
        return sum(head(x.cpu()) for head in self.heads).to(x.device)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
