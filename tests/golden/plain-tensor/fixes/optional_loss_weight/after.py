"""The weight may be `None`, which the loss accepts."""

import torch
import torch.nn as nn
import torch.nn.functional as F


class Loss(nn.Module):
    def __init__(self, weighted=False):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.w = torch.tensor([1, 2, 3, 4], dtype=torch.float32) if weighted else None

    def forward(self, x):
        logits = self.fc(x)
        return F.cross_entropy(
            logits,
            torch.zeros_like(x[:, 0]).long(),
            weight=(
                self.w.to(logits.device) if isinstance(self.w, torch.Tensor) else self.w
            ),
        )


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.plain, self.weighted = Loss(), Loss(weighted=True)

    def forward(self, x):
        return self.plain(x) + self.weighted(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
