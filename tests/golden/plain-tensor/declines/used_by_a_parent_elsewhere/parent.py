from before import Net
from torch import nn


class Parent(nn.Module):
    def __init__(self):
        super().__init__()
        self.net = Net()

    def forward(self, x):
        return self.net(x) @ self.net.mean
