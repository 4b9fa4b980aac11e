import torch
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = [nn.Linear(4, 4) for _ in range(3)]
        for layer in self.layers:
            nn.init.eye_(layer.weight)

    def forward(self, x):
        for layer in self.layers:
            x = torch.tanh(layer(x))
        return x


def build():
    layer = nn.TransformerEncoderLayer(4, 2, 4, dropout=0.0)
    layer.linear2 = Net()
    for p in layer.parameters():
        if p.dim() > 1:
            nn.init.xavier_uniform_(p)
    return layer


def inputs():
    return (torch.randn(4, 4),)
