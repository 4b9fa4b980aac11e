"""Band edges come from the caller, meet the input, and also go to scipy-style host code."""

import numpy as np
import torch
from torch import nn

import bands


class Net(nn.Module):
    def __init__(self, centres: torch.Tensor):
        super().__init__()
        self.centres = centres
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        width = float(np.median(np.diff(self.centres)))
        return self.fc(
            torch.exp(
                -(
                    (
                        (
                            x
                            - (
                                self.centres.to(x.device)
                                if isinstance(self.centres, torch.Tensor)
                                else self.centres
                            )
                        )
                        / width
                    )
                    ** 2
                )
            )
        )


def build():
    return Net(bands.load("mel"))


def inputs():
    return (torch.randn(4, 4),)
