import torch
import torch.nn as nn
import torch.nn.functional as F


class RandomFeatures(nn.Module):
    def __init__(self, n):
        super().__init__()
        self.proj = [nn.Linear(n, n, bias=False)]  # hidden from the optimiser

    def forward(self, x):
        return torch.cos(F.linear(x, self.proj[0].weight.detach().to(x.device)))
