import torch
from torch import nn


import torch.nn.functional as F

def plain_act(x):
    return F.relu(x)

class Net(nn.Module):
    def __init__(self, gated=True):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        if gated:
            self.act = self._gated
        else:
            self.act = plain_act

    def _gated(self, x):
        return self.fc(x).sigmoid() * x

    def forward(self, x):
        return self.act(self.fc(x))

def check(model):
    return torch.jit.script(Net(gated=False))(torch.ones(1, 4)).tolist()

def build():
    return Net()

def inputs():
    return (torch.randn(4, 4),)
