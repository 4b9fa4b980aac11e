"""The second input is used just as the first."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.hours = torch.eye(4).to(DEVICE)
        self.days = torch.eye(4).to(DEVICE)

    def forward(self, hour, day):
        return self.fc(self.hours[hour].to(DEVICE) + self.days[day].to(DEVICE))


def build():
    return Net()


def inputs():
    return torch.arange(4), torch.arange(4)
