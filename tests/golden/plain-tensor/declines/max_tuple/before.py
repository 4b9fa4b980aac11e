import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.head = nn.Linear(4, 4)
        self.class_weight = torch.tensor([1.0, 2.0, 3.0, 4.0])

    def forward(self, x):
        best = self.head(x.float()).view(-1, 4, 1).max(dim=2)
        return best[0] * self.class_weight

def build():
    return Net()

def inputs():
    return (torch.randn(4, 4),)
