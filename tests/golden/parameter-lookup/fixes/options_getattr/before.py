"""Unknown attributes are looked up in the options, and are None if unset."""
import torch
import torch.nn as nn


class Base(nn.Module):
    def __init__(self, **options):
        super().__init__()
        self.options = options

    def __getattr__(self, name):
        try:
            return super().__getattr__(name)
        except AttributeError:
            if name.startswith("__") or name == "options":
                raise
            return self.options.get(name)


class Net(Base):
    def __init__(self, **options):
        super().__init__(**options)
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        penalty = sum(p.pow(2).sum() for p in self.parameters())
        return self.fc(x) + self.decay * penalty


def build():
    return Net(decay=0.1)


def inputs():
    return (torch.randn(4, 4),)
