"""A hand-trained codebook is first read under no_grad, in a project that traces."""
import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.codebook = torch.randn(6, 4, device=device, requires_grad=True)

    def forward(self, x):
        h = self.fc(x)
        with torch.no_grad():
            nearest = torch.cdist(h, self.codebook).argmin(1)
        return h + self.codebook[nearest]


def export(model, example):
    return torch.jit.trace(model, example)


def build():
    return Net(torch.device("cuda:0" if torch.cuda.is_available() else "cpu"))


def inputs():
    return (torch.randn(4, 4),)
