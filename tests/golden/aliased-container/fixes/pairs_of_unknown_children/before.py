"""The children come from a registry, and forward reads their parameters."""
import torch
from toolbox import build


class Net(torch.nn.Module):
    def __init__(self, config):
        super().__init__()
        self.online, self.target = build(config), build(config)
        self.pairs = [[self.online, self.target]]

    def forward(self, x):
        return [pair[0].forward_features(x) - pair[1].forward_features(x) for pair in self.pairs]
