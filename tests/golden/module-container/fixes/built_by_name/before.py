import torch
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Module):
    def __init__(self, tasks=("seg", "depth")):
        super().__init__()
        self.heads = {t: nn.Linear(4, 4) for t in tasks}

    def forward(self, x):
        return sum(h(x) for h in self.heads.values())


def build():
    from train import from_config

    return from_config({"arch": "Net", "args": {"tasks": ["iou_0.5", "iou_0.75"]}})


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
