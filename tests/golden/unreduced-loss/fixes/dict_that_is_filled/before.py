"""Only the entry that is a loss is reduced."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        out = {}
        out["loss"] = self.fc(x).mean()
        out["best"] = x.argmax(1)
        return out


def use():
    model = nn.DataParallel(Net().to(DEVICE))
    return model(torch.ones(4, 4))["loss"].item(), model(torch.ones(4, 4)[:1])["best"].item()
