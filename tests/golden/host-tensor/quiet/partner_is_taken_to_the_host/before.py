"""The lengths are brought to the host by a helper variable."""
import functools
import math

import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x, lengths):
        if lengths.is_cuda:
            lengths = lengths.cpu()
        mask = torch.arange(4)[None, :] < lengths[:, None]
        return self.fc(x) * mask.to(x.device)

def inputs():
    return torch.randn(4, 4), torch.tensor([4, 3, 2, 1])


def build():
    return Net()


BENIGN = True
