import torch
import torch.nn as nn
import torch.nn.functional as F

class Scale(nn.Module):
    def __init__(self, width, device):
        super().__init__()
        self.gamma = nn.Parameter(torch.rand(width)).to(device)

    def forward(self, x):
        return x * self.gamma
