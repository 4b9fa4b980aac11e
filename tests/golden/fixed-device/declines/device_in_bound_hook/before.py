"""The global device is used in a method that is registered as a forward hook."""
import torch
import torch.nn as nn


device = torch.device("cuda:0" if torch.cuda.is_available() else "cpu")


class Ablated(nn.Module):
    def __init__(self, units):
        super().__init__()
        self.units = units
        self.fc = nn.Linear(4, 4)
        self.out = nn.Linear(4, 2)
        self.fc.register_forward_hook(self._ablate)

    def _ablate(self, module, args, output):
        keep = torch.ones(4, device=device)
        keep[self.units] = 0
        return output * keep

    def forward(self, x):
        return self.out(self.fc(x))


def build():
    return Ablated([1]).to(device)


def inputs():
    return (torch.randn(4, 4),)
