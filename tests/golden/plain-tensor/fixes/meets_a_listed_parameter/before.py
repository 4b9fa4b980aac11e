"""An element of a ParameterDict is the replica's."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.tables = nn.ParameterDict({"rows": nn.Parameter(torch.ones(4, 4))})
        self.graph = torch.eye(4).to(DEVICE)

    def forward(self, x):
        items = torch.mm(self.graph, self.tables["rows"])
        return self.fc(x) @ items


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
