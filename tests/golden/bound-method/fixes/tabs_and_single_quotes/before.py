"""New code follows the file's style, also on a shared line."""
import torch
from torch import nn


class Net(nn.Module):
	def __init__(self, mode='é'):
		super().__init__(); self.fc = nn.Linear(4, 4); self.op = None
		if mode == 'é': self.op = self._run

	def _run(self, x):
		return self.fc(x)

	def forward(self, x):
		return self.op(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
