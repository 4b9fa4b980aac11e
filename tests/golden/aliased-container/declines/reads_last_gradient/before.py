"""forward weighs branches by the last step's gradient, which only the originals in the list have."""
import torch
import torch.nn as nn
import torch.nn.functional as F

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.left = nn.Linear(4, 4)
        self.right = nn.Linear(4, 4)
        self.watched = [self.left, self.right]

    def forward(self, x):
        rates = []
        for layer in self.watched:
            grad = layer.weight.grad
            rates.append(1.0 if grad is None else 1.0 / (1.0 + grad.norm().item()))
        return rates[0] * self.left(x) + rates[1] * self.right(x)


def build():
    model = Net()
    model(torch.ones(4, 4)).sum().backward()
    return model


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
