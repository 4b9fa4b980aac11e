"""Only its use shows that it is a layer."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.teacher = None

    def forward(self, x):
        return self.teacher(x)


def attach(path):
    model = nn.DataParallel(Net().to(DEVICE))
    model.teacher = torch.load(path)
    return model
