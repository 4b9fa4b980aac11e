"""forward reports drift through state_dict() of the listed originals, which works on a replica."""
import torch
import torch.nn as nn
import torch.nn.functional as F

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc1 = nn.Linear(4, 4)
        self.fc2 = nn.Linear(4, 4)
        self.tracked = [self.fc1, self.fc2]

    def forward(self, x):
        size = 0.0
        for layer in self.tracked:
            size += layer.state_dict()['weight'].norm().item()
        return self.fc2(self.fc1(x)) / size


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
