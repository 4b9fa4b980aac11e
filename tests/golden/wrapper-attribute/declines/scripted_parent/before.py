"""TorchScript takes no helper for this."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        if torch.cuda.device_count() > 1:
            self.fc = nn.DataParallel(self.fc)

    def forward(self, x):
        return self.fc(x) / self.fc.in_features


def export():
    return torch.jit.script(Net())
