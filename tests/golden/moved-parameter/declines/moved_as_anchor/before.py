"""forward goes to the converted parameter's device, meets a graph from another file there, and comes back."""
import torch
import torch.nn as nn
import torch.nn.functional as F
from graph import propagate


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.mix = nn.Parameter(torch.randn(4, 4)).cuda()

    def forward(self, x):
        h = self.fc(x).to(self.mix.device)
        return propagate(h @ self.mix).to(x.device)


def build():
    return Net().cuda()


def inputs():
    return (torch.randn(4, 4).cuda(),)


BENIGN = True
