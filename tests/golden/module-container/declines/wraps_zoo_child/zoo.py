import torch
import torch.nn as nn
import torch.nn.functional as F

class Tiny(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.proj = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x)


def tiny():
    return Tiny()
