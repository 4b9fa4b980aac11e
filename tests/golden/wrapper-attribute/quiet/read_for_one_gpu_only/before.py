"""The two conditions rule each other out."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.width = 4

    def forward(self, x):
        return self.fc(x)


def use():
    model, count = Net(), torch.cuda.device_count()
    if count > 1:
        model = nn.DataParallel(model)
    if count <= 1:
        return model.width
    return 4
