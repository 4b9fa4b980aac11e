import torch
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = [nn.Sequential(nn.Linear(4, 4), nn.ReLU()) for _ in range(2)]
        self.act = nn.ReLU()

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        return self.act(x)


def build():
    from surgery import relu_to_gelu

    model = Net()
    relu_to_gelu(model)
    return model


def inputs():
    return (torch.randn(4, 4),)
