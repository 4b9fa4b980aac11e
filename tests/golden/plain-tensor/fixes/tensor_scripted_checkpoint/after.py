"""TorchScript saves every buffer, persistent or not."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.std = torch.tensor([0.5, 0.4, 0.4, 0.3])

    def forward(self, x):
        return self.fc(x) * self.std.to(x.device)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


def check(model):
    torch.jit.script(model).load_state_dict(model.state_dict())
