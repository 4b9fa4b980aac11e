"""Without an input it reads what replicas have set."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.mu = None

    def forward(self, x):
        return self.encode(x)

    def encode(self, x):
        self.mu = self.fc(x)
        return self.mu

    def kl(self, x=None):
        if x is not None:
            self.encode(x)
        return self.mu.mean()


def use():
    model = nn.DataParallel(Net().to(DEVICE))
    model(torch.ones(4, 4))
    return model.kl()
