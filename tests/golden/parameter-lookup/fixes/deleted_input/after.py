import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        h = self.fc(x)
        if not self.training:
            del x  # save memory
        return h + torch.ones(4, device=h.device)

def build():
    return Net()

def inputs():
    return (torch.randn(4, 4),)
