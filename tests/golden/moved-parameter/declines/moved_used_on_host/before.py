"""A converted parameter from numpy is used on the host, and the result is moved back."""
import torch
import torch.nn as nn
import torch.nn.functional as F

import numpy as np


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.basis = nn.Parameter(torch.from_numpy(np.eye(4) * 2)).float()
        self.fc = nn.Linear(4, 2)

    def forward(self, x):
        coeffs = torch.matmul(x.cpu(), self.basis)
        return self.fc(coeffs.to(x.device))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
