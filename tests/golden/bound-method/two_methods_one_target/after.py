"""Two methods are replaced by the same one, each under its own condition."""

import torch
import torch.nn as nn


class Net(nn.Module):
    _enc_uses_ident: torch.jit.Final[bool] = False
    _dec_uses_ident: torch.jit.Final[bool] = False

    def __init__(self, a=True):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        if a:
            self._enc_uses_ident = True
        if not a:
            self._dec_uses_ident = True

    def ident(self, x):
        return self.fc(x)

    def enc(self, x):
        if self._enc_uses_ident:
            return self.ident(x)
        return x * 2

    def dec(self, x):
        if self._dec_uses_ident:
            return self.ident(x)
        return x * 3

    def forward(self, x):
        return sum(self.dec(self.enc(part)) for part in (x, x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
