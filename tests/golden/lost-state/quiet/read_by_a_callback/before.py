"""An absent base calls the reader within the same call."""
import torch
from graphs import MessagePassing
from torch import nn


class Net(MessagePassing):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x, edges):
        self.gate = self.fc(x)
        return self.propagate(edges, x=x)

    def message(self, x_i):
        return torch.sigmoid(x_i * self.gate)
