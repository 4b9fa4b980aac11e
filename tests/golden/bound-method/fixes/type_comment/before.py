import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, residual=True):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.forward = self._residual if residual else self._plain

    def _residual(self, x, dim=1):
        # type: (Tensor, int) -> Tensor
        return (x + self.fc(x)).softmax(dim)

    def _plain(self, x, dim=1):
        # type: (Tensor, int) -> Tensor
        return self.fc(x).softmax(dim)

def build():
    return Net()

def inputs():
    return (torch.randn(4, 4),)
