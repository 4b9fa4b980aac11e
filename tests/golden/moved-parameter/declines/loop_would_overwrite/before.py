"""A loop over parameters() would overwrite it."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.w = nn.Parameter(torch.ones(4)).cuda()
        for p in self.parameters():
            nn.init.constant_(p, 0.1)

    def forward(self, x):
        return x.cuda() * self.w


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
