"""One path has met a weight by then, and the other has not."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.mix = False
        self.gain = nn.Parameter(torch.ones(4))
        self.prior = torch.ones(4).to(DEVICE)

    def forward(self, x):
        prior = self.prior
        if self.mix:
            prior = self.gain * self.prior.to(self.gain.device)
        return self.fc(x) + (0.5 * prior).to(x.device)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
