"""A buffer would lose precision in half."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.inv_freq = 1.0 / (10000 ** (torch.arange(0, 8, 2).float() / 8))

    def forward(self, x):
        t = torch.arange(3000, 3004, device=x.device).float()
        return x * torch.outer(t, self.inv_freq.to(t.device)).cos()[-1].to(
            x.dtype,
        )


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
