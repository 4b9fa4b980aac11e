"""The constructor initialises by loading a rebuilt state_dict; the converted gain starts at one."""
import torch
import torch.nn as nn
import torch.nn.functional as F
import numpy as np


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.gain = nn.Parameter(torch.from_numpy(np.ones(4))).float()
        state = self.state_dict()
        for key in state:
            state[key] = torch.full_like(state[key], 0.05)
        self.load_state_dict(state)

    def forward(self, x):
        return self.fc(x) * self.gain


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
