"""A plain filter is applied beside a bias buffer that is registered as None by default."""
import torch
import torch.nn as nn
import torch.nn.functional as F


class FixedFilter(nn.Module):
    def __init__(self, offset=None):
        super().__init__()
        self.kernel = torch.tensor([[[0.25, 0.5, 0.25]]])
        self.register_buffer("offset", offset)
        self.fc = nn.Linear(4, 2)

    def forward(self, *channels):
        smooth = F.conv1d(torch.stack(channels, 1).mean(1, keepdim=True), self.kernel, self.offset, padding=1)
        return self.fc(smooth.squeeze(1))


def build():
    return FixedFilter()


def inputs():
    return (torch.randn(4, 4),)
