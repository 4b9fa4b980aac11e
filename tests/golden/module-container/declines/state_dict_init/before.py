import torch
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = [nn.Linear(4, 4) for _ in range(3)]
        self.stem = nn.Linear(4, 4)

    def forward(self, x):
        x = self.stem(x)
        for layer in self.layers:
            x = layer(x)
        return x

    def load_converted(self, arrays):
        """Weights converted from Caffe come without names, in order."""
        self.load_state_dict(dict(zip(self.state_dict(), arrays)), strict=False)


def build():
    model = Net()
    model.load_converted([torch.eye(4), torch.zeros(4)])
    return model


def inputs():
    return (torch.randn(4, 4),)
