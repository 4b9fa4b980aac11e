"""__init__ picks a method and stores it bound; replicas call it with the original self.
One branch stores a plain function instead, which is harmless."""
import torch
from torch import nn


def average_frames(frames):
    return frames.mean(dim=1)


class ClipSummary(nn.Module):
    def __init__(self, dim=8, pooling="attentive"):
        super().__init__()
        self.score = nn.Linear(dim, 1)
        self.gate = nn.Linear(dim, dim)
        if pooling == "attentive":
            self._pool_name = "_attentive"
        elif pooling == "gated":
            self._pool_name = "_gated"
        else:
            self.pool = average_frames
        self.classify = nn.Linear(dim, 3)

    def pool(self, frames):
        return getattr(self, self._pool_name)(frames)

    def _attentive(self, frames):
        return (self.score(frames).softmax(dim=1) * frames).sum(dim=1)

    def _gated(self, frames):
        return (self.gate(frames).sigmoid() * frames).mean(dim=1)

    def forward(self, frames):
        return self.classify(self.pool(frames))


def build():
    return ClipSummary()


def inputs():
    return (torch.randn(4, 6, 8),)
