"""forward clips the converted parameter through `.data =`, and moves it where it is used."""
import torch
import torch.nn as nn
import torch.nn.functional as F

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.gain = nn.Parameter(torch.full((4,), 3.0, dtype=torch.float64)).float()

    def forward(self, x):
        self.gain.data = self.gain.data.clamp(0, 1)
        return self.fc(x) * self.gain.to(x.device)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
