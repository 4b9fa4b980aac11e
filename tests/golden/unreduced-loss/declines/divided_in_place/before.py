"""The sum becomes a mean after it is made."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        loss = self.fc(x).sum()
        loss.div_(x.size(0))
        return loss


def use():
    model = nn.DataParallel(Net().to(DEVICE))
    model(torch.ones(4, 4)).backward()
