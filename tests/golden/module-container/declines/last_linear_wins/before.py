"""A loop over modules() remembers the last Linear to find the feature width."""
import torch
import torch.nn as nn
import torch.nn.functional as F


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.out = nn.Linear(4, 6)
        self.layers = [nn.Linear(4, 4) for _ in range(2)]

    def forward(self, x):
        for layer in self.layers:
            x = torch.tanh(layer(x))
        return self.out(x)


def feature_width(encoder):
    width = None
    for m in encoder.modules():
        if isinstance(m, nn.Linear):
            width = m.weight.size(0)
    return width


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = Encoder()
        self.classifier = nn.Linear(feature_width(self.encoder), 3)

    def forward(self, x):
        return self.classifier(self.encoder(x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
