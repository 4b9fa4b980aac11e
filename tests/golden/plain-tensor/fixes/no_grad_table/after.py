"""The converted parameter is made under no_grad, so it is a frozen table, and the caller takes numpy of the features."""
import torch
import torch.nn as nn
import torch.nn.functional as F
import numpy as np


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 2)
        with torch.no_grad():
            self.basis = nn.Parameter(torch.from_numpy(np.tri(4))).float()

    def project(self, x):
        return x @ self.basis.to(x.device)

    def forward(self, x):
        return self.fc(self.project(x))


def check(model):
    return model.project(inputs()[0]).numpy().tolist()


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
