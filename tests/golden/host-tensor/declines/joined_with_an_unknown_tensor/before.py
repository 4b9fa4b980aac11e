"""It may fail in `cat`, before a move could be made."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.w = nn.Parameter(torch.ones(8))

    def features(self, batch):
        return torch.cat([batch.rewards, torch.arange(4) * batch.rewards], dim=1)

    def forward(self, batch):
        return torch.mv(self.features(batch), self.w)
