"""An `image_size` may well be a plain number."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.ratios = torch.tensor([0.1, 0.2, 0.4, 0.8])

    def forward(self, image_size):
        return (
            self.ratios.to(image_size.device)
            if isinstance(image_size, torch.Tensor)
            else self.ratios
        ) * image_size


def build():
    return Net()


def inputs():
    return (torch.ones(4, 4),)


def check(model):
    return nn.Sequential(model)(300)
