"""A method ties each listed decoder to the registered embedding."""
import torch
import torch.nn.functional as F
from torch import nn


class Decoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.mix = nn.Linear(4, 4)
        self.out = nn.Linear(4, 10, bias=False)

    def tie(self, embedding):
        self.out.weight = embedding.weight

    def forward(self, h):
        return self.out(self.mix(h))


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.decoders = [Decoder() for _ in range(2)]
        self.embed = nn.Embedding(10, 4)
        for decoder in self.decoders:
            decoder.tie(self.embed)

    def forward(self, ids):
        h = self.embed(ids)
        return sum(decoder(h) for decoder in self.decoders)


def build():
    return Net()


def inputs():
    return (torch.randint(0, 10, (4, 3)),)


ADDS_KEYS = True
