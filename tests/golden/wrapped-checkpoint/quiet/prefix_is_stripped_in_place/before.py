"""The keys are changed before the load."""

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
    for key in list(state):
        state[key[7:]] = state.pop(key)
    Net().load_state_dict(state)
