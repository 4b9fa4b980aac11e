"""forward takes the `dim` of an index_select as an argument."""
import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.codes = torch.randn(6, 4)
        self.fc = nn.Linear(4, 4)

    def forward(self, ids, dim=0):
        return self.fc(torch.index_select(self.codes.to(ids.device), dim, ids))


def build():
    return Net()


def inputs():
    return (torch.tensor([0, 2, 5, 1]),)
