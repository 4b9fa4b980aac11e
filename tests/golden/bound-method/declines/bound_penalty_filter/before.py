"""A stored penalty method reads the original's trainable parameters, and forward moves the result."""
import torch
import torch.nn as nn
from utils import trainable
from dpfix.verify import two_devices


class Net(nn.Module):
    def __init__(self, norm="l1"):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.penalty = self._l1 if norm == "l1" else self._l2

    def _l1(self):
        return sum(p.abs().sum() for p in trainable(self))

    def _l2(self):
        return sum(p.pow(2).sum() for p in trainable(self))

    def forward(self, x):
        reg = torch.as_tensor(self.penalty()).to(x.device)
        return self.fc(x).pow(2).mean(1) + 0.1 * reg


def build():
    return Net()


def check(model):
    with two_devices():
        torch.manual_seed(0)
        net = build().cuda()
        out = nn.DataParallel(net)(torch.arange(16.0).view(4, 4).cuda())
        return [round(v, 3) for v in out.flatten().tolist()]


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
