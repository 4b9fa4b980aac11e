"""A move at the later meeting would come after the product that fails."""

import operator

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


TABLES = dict.fromkeys(["items"], operator.attrgetter("fc.weight"))


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.graph = torch.eye(4).to(DEVICE)

    def forward(self, x):
        items = torch.mm(self.graph, TABLES["items"](self))
        return self.fc(x) @ items


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
