"""Neither the view nor the inner mean mixes samples."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        h = self.fc(x).view(x.size(0), -1)
        return (h.mean(1) / h.size(1)).sum()


def use():
    model = nn.DataParallel(Net().to(DEVICE))
    return model(torch.ones(4, 4)).sum().item()
