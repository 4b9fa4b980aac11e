import torch.nn as nn

RESIDUAL = set()


def residual(cls):
    RESIDUAL.add(cls)
    return cls


class Stack(nn.Module):
    def __init__(self, blocks):
        super().__init__()
        self.blocks = nn.ModuleList(blocks)

    def forward(self, x):
        for block in self.blocks:
            x = x + block(x) if type(block) in RESIDUAL else block(x)
        return x
