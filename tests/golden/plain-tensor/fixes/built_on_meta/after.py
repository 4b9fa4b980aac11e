"""from_pretrained would leave a buffer unfilled."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = torch.eye(4)

    @classmethod
    def from_pretrained(cls, path):
        return cls()

    def forward(self, ids):
        return (
            self.table.to(ids.device)
            if isinstance(ids, torch.Tensor)
            else self.table
        )[ids]


def inputs():
    return (torch.randint(0, 4, (4, 3)),)


def build():
    return Net()
