"""Large tables stay in host memory; each table moves its own input there and back."""
import torch
import torch.nn.functional as F
from torch import nn


class BigTable(nn.Module):
    def __init__(self, rows):
        super().__init__()
        self.emb = nn.Embedding(rows, 4)

    def forward(self, ids):
        return self.emb(ids.cpu()).to(ids.device)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.tables = [BigTable(rows) for rows in (10, 20)]
        self.top = nn.Linear(8, 1)

    def forward(self, ids):
        return self.top(torch.cat([table(ids[:, i]) for i, table in enumerate(self.tables)], 1))


def build():
    return Net()


def inputs():
    return (torch.randint(0, 10, (4, 2)),)


BENIGN = True
