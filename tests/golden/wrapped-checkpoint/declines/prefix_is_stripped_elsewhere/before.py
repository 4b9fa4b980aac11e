"""Other code takes the prefix off."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"
UNSAFE_FIXES = True


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x)


def use():
    model = nn.DataParallel(Net().to(DEVICE))
    state = model.state_dict()
    names = [name[len("module.") :] for name in state]
    Net().load_state_dict(state)
    return names
