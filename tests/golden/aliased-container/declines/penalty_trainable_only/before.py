"""The aliased list only feeds a penalty over trainable parameters, in the same file."""
import torch
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc1 = nn.Linear(4, 4)
        self.fc2 = nn.Linear(4, 4)
        self.decayed = [self.fc1, self.fc2]

    def forward(self, x):
        penalty = x.new_zeros(())
        for layer in self.decayed:
            for p in layer.parameters():
                if isinstance(p, nn.Parameter) and p.requires_grad:
                    penalty = penalty + p.pow(2).sum().to(x.device)
        return self.fc2(self.fc1(x)) + penalty


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
