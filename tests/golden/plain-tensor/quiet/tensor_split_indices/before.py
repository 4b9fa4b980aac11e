"""A host tensor holds the cut points of torch.tensor_split, which must be on the CPU."""
import torch
import torch.nn as nn


class Bands(nn.Module):
    def __init__(self, widths=(1, 2)):
        super().__init__()
        self.cuts = torch.cumsum(torch.tensor(widths), 0)
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        h = self.fc(x)
        bands = torch.tensor_split(h, self.cuts, dim=1)
        return torch.stack([band.mean(1) for band in bands], 1)


def build():
    return Bands()


def check(model):
    # Shape inference. Torch applies the same rule to the indices as on a GPU.
    return tuple(model.to("meta")(torch.empty(4, 4, device="meta")).shape)


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
