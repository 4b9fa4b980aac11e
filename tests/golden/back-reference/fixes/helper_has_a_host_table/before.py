"""A sampler object holds the net and a schedule that it reads on the host."""
import functools
import math

import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F


class Diffusion:
    def __init__(self, model):
        self.model = model
        self.betas = torch.linspace(0.1, 0.2, 10)

    def loss(self, x):
        t = torch.ones(x.size(0), dtype=torch.long, device=x.device)
        b = self.betas.gather(-1, t.cpu()).to(x.device)
        return self.model(x) * b[:, None]

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.diffusion = Diffusion(self.fc)

    def forward(self, x):
        return self.diffusion.loss(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
