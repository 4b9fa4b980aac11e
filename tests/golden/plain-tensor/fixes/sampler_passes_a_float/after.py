"""A sampler in another file calls the time embedding with Python floats."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.freqs = torch.arange(1.0, 5.0)
        self.fc = nn.Linear(4, 4)

    def forward(self, t):
        return self.fc(
            torch.sin(
                t
                * (
                    self.freqs.to(t.device)
                    if isinstance(t, torch.Tensor)
                    else self.freqs
                )
            )
        )


def build():
    return Net()


def inputs():
    return (torch.rand(4, 1),)


def check(model):
    from sampler import Euler

    return Euler(model, 4).run().tolist()
