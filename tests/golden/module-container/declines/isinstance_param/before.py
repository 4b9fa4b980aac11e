"""forward tells the prompts from the gaps with isinstance(p, nn.Parameter)."""
import torch
import torch.nn.functional as F
from torch import nn


class Net(nn.Module):
    def __init__(self, prompted=(0, 2)):
        super().__init__()
        self.blocks = nn.ModuleList([nn.Linear(4, 4) for _ in range(3)])
        self.prompts = [nn.Parameter(torch.randn(4)) if i in prompted else None for i in range(3)]

    def forward(self, x):
        for block, prompt in zip(self.blocks, self.prompts):
            if isinstance(prompt, nn.Parameter):
                x = x + prompt
            x = block(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
