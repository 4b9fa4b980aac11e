"""The fine-tuning script freezes the first two parameter tensors by position."""
import torch
import torch.nn as nn
import torch.nn.functional as F

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.gates = [nn.Linear(4, 4) for _ in range(2)]
        self.stem = nn.Linear(4, 4)
        self.out = nn.Linear(4, 2)

    def forward(self, x):
        h = self.stem(x)
        for gate in self.gates:
            h = h * gate(h).sigmoid()
        return self.out(h)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


def check(model):
    from finetune import fix_stem
    fix_stem(model)
    return model.stem.weight.requires_grad
