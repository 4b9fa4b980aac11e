"""Both inputs of a perceptual loss are normalised, and the second is only used in arithmetic."""
import torch
import torch.nn as nn


class Perceptual(nn.Module):
    def __init__(self):
        super().__init__()
        self.mean = torch.tensor([0.5, 0.4, 0.4, 0.3])
        self.features = nn.Linear(4, 4)

    def forward(self, pred, target):
        pred = pred.clamp(0, 1) - self.mean
        target = target - self.mean
        return (self.features(pred) - self.features(target)).abs().mean(1)


def build():
    return Perceptual()


def inputs():
    return torch.rand(4, 4), torch.rand(4, 4)
