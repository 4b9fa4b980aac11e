"""Registered layers would follow `.to()` off their GPUs."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.stages = [nn.Linear(4, 4).to("cuda:0"), nn.Linear(4, 4).to("cuda:1")]

    def forward(self, x):
        return self.stages[1](self.stages[0](x.to("cuda:0")).to("cuda:1"))
