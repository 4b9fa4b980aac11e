"""The code refuses a wrapped model on purpose."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x)


def head():
    model = nn.DataParallel(Net().to(DEVICE))
    try:
        return model.fc
    except nn.modules.module.ModuleAttributeError:
        raise ValueError("the model is wrapped")
