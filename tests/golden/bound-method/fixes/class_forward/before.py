import torch
from torch import nn


from torch.utils.checkpoint import checkpoint

class Net(nn.Module):
    def __init__(self, use_checkpoint=True):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        if use_checkpoint:
            self.forward = self._checkpointed

    def _checkpointed(self, x):
        return checkpoint(self.__class__.forward, self, x, use_reentrant=False)

    def forward(self, x):
        return self.fc(x)

def build():
    return Net()

def inputs():
    return (torch.randn(4, 4),)
