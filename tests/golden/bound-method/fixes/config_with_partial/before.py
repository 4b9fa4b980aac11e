"""A stored lambda also keeps an attribute-style config dict that holds a partial."""
import torch
import torch.nn as nn
from settings import default_config


class Net(nn.Module):
    def __init__(self, cfg):
        super().__init__()
        self.fc = nn.Linear(cfg.width, cfg.width)
        self.block = lambda x: cfg.act(self.fc(x)) * cfg.gain

    def forward(self, x):
        return x + self.block(x)


def build():
    return Net(default_config())


def inputs():
    return (torch.randn(4, 4),)
