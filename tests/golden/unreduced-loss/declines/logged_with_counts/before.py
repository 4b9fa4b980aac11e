"""A count in the same loop has no mean."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        h = self.fc(x)
        return {"loss": h.mean(), "best": torch.numel(h) * x.new_ones((), dtype=torch.long)}


def use():
    model = nn.DataParallel(Net().to(DEVICE))
    return [value.item() for value in model(torch.ones(4, 4)).values()]
