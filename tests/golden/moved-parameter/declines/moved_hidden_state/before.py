"""init_hidden() makes the state as a converted parameter before each batch, and the script saves and reloads."""
import torch
import torch.nn as nn
import torch.nn.functional as F

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell = nn.GRUCell(4, 4)
        self.h0 = None

    def init_hidden(self, batch):
        self.h0 = nn.Parameter(torch.zeros(1, 4, dtype=torch.float64)).float()

    def forward(self, x):
        return self.cell(x, self.h0.expand(x.size(0), 4))


def build():
    model = Net()
    model.init_hidden(4)
    return model


def inputs():
    return (torch.randn(4, 4),)


def check(model):
    best = Net()
    best.load_state_dict(model.state_dict())
    best.init_hidden(4)
    return best(torch.ones(4, 4)).tolist()
