import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, export=True):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        if export:
            self.forward = self._forward_export

    def _forward_export(self, x):
        return self.fc(x)

    def forward(self, x):
        try:
            return self.fc(x)
        except RuntimeError:
            print("bad batch", x.shape)
            raise

def build():
    return Net()

def inputs():
    return (torch.randn(4, 4),)
