"""The script takes the prefix off, or falls back on that."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x)


def use():
    model = nn.DataParallel(Net().to(DEVICE))
    state = model.state_dict()
    try:
        Net().load_state_dict(state)
    except RuntimeError:
        Net().load_state_dict({key[7:]: value for key, value in state.items()})
    Net().load_state_dict(model.module.state_dict())
