"""The fix would need the builtin."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x)


def head(getattr):
    model = Net()
    if getattr:
        model = nn.DataParallel(model)
    return model.fc
