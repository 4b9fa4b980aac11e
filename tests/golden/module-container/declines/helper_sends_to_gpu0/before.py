"""The listed heads live on the first GPU; a helper in another file sends their input there, and the result comes back."""
import torch
import torch.nn as nn
import torch.nn.functional as F
from utils import to_var


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(4, 4)
        self.heads = [nn.Linear(4, 2).cuda() for _ in range(2)]

    def forward(self, x):
        h = self.body(x)
        return torch.cat([head(to_var(h)).to(x.device) for head in self.heads], 1)


def build():
    return Net().cuda()


def inputs():
    return (torch.randn(4, 4).cuda(),)


BENIGN = True
