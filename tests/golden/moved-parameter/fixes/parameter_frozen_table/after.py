"""A constant table in a frozen Parameter never trains, so it must not gain a checkpoint key."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self, learn=False, device=DEVICE, dtype=torch.float32):
        super().__init__()
        table = torch.arange(3, dtype=torch.float64).sin()
        self.table = nn.Parameter(table, requires_grad=learn).to(device, dtype)
        self.fc = nn.Linear(3, 2)

    def forward(self, x):
        return self.fc(x + self.table.to(x.device))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 3),)


def check(model):
    model.load_state_dict({"fc.weight": torch.zeros(2, 3), "fc.bias": torch.zeros(2)})
