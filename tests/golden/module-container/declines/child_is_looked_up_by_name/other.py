import before
from torch import nn


class Other(nn.Module):
    def __init__(self, name):
        super().__init__()
        self.body = getattr(before, name)()
        for p in self.parameters():
            nn.init.normal_(p)

    def forward(self, x):
        return self.body(x)
