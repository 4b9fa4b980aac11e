"""The weight that the new tensor meets exists only if the loop has rounds."""
import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self, device, refinements=0):
        super().__init__()
        self.device, self.refinements = device, refinements
        self.out = nn.Linear(4, 4)
        if refinements:
            self.transition = nn.Parameter(torch.eye(4))

    def forward(self, labels):
        z = torch.ones(labels.size(0), 4, device=self.device)
        for _ in range(self.refinements):
            z = torch.tanh(z @ self.transition)
        return self.out(z)


def build():
    return Net(torch.device("cuda:0" if torch.cuda.is_available() else "cpu"))


def inputs():
    return (torch.randn(4, 4),)
