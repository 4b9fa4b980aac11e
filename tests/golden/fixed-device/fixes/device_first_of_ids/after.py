"""A head keeps the list of GPU ids and puts a scratch tensor on the first, while its labels are on the replica's."""

import torch
from torch import nn


class MarginHead(nn.Module):
    def __init__(self, gpus):
        super().__init__()
        self.gpus = gpus
        self.classes = nn.Linear(5, 3)

    def forward(self, x, labels):
        scores = self.classes(x)
        chosen = torch.zeros(scores.size())
        if scores.is_cuda:
            chosen = chosen.to(x.device)
        chosen.scatter_(1, labels.view(-1, 1), 1)
        return scores - 0.3 * chosen


def build():
    return MarginHead([0, 1])


def inputs():
    return (torch.randn(4, 5), torch.randint(0, 3, (4,)))
