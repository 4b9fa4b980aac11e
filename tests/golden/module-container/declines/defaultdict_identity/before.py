import torch
import torch.nn as nn
import torch.nn.functional as F


from collections import defaultdict


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.adapters = defaultdict(lambda: nn.Identity())
        self.adapters["audio"] = nn.Linear(4, 4)
        self.adapters["video"] = nn.Linear(4, 4)

    def forward(self, x):
        return sum(self.adapters[k](x) for k in ("audio", "video", "text"))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
