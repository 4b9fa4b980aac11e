"""Swapping forward temporarily and then assigning the old one back leaves a bound method in the
instance dict: the model replicates correctly before export_codes() and wrongly after it."""
import torch
from torch import nn


class Compressor(nn.Module):
    def __init__(self, dim=8, code=3):
        super().__init__()
        self.pack = nn.Linear(dim, code)
        self.unpack = nn.Linear(code, dim)

    def encode(self, x):
        return torch.tanh(self.pack(x))

    def forward(self, x):
        return self.unpack(self.encode(x))

    @torch.no_grad()
    def export_codes(self, sample):
        had_own_forward = "forward" in vars(self)
        usual = self.forward
        self.forward = self.encode
        try:
            return self(sample).tolist()
        finally:
            self.forward = usual
            if not had_own_forward and "forward" in vars(self):
                del self.forward


def build():
    model = Compressor()
    model.export_codes(torch.zeros(1, 8))
    return model


def inputs():
    return (torch.randn(4, 8),)
