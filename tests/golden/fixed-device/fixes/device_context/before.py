"""The stored device places one tensor directly and one through torch.cuda.device."""
import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.device = device
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        h = self.fc(x) + torch.ones(4, device=self.device)
        with torch.cuda.device(self.device):
            ramp = torch.arange(4.0).cuda()
        return h * ramp


def build():
    return Net(torch.device("cuda:0")).cuda()


def inputs():
    return (torch.randn(4, 4),)
