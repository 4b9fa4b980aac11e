"""A list of large parameter tables is used on the host, and the result is moved back."""
import torch
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.tables = [nn.Parameter(torch.randn(50, 4)) for _ in range(2)]
        self.out = nn.Linear(4, 2)

    def forward(self, ids):
        rows = [F.embedding(ids[:, i].cpu(), table) for i, table in enumerate(self.tables)]
        return self.out(sum(rows).to(ids.device))


def build():
    return Net()


def inputs():
    return (torch.randint(0, 50, (4, 2)),)


BENIGN = True
