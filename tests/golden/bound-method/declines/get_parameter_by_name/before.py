"""A stored method reads weights with get_parameter and moves the result, so it replicates."""
import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self, kind="l2", names=("fc.weight",)):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.names = names
        self.penalty = self._l1 if kind == "l1" else self._l2

    def _l1(self):
        return sum(self.get_parameter(name).abs().sum() for name in self.names)

    def _l2(self):
        return sum(self.get_parameter(name).pow(2).sum() for name in self.names)

    def forward(self, x):
        return self.fc(x) + 0.01 * self.penalty().to(x.device)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


def check(model):
    from dpfix.verify import two_devices
    with two_devices() as devices:
        replicas = nn.parallel.replicate(model.cuda(), [0, 1])
        outs = []
        for gpu, half in enumerate((torch.arange(16.0).view(4, 4) - 6).chunk(2)):
            with devices.current(gpu):
                outs.append(replicas[gpu](half.cuda(gpu)).cpu())
        out = torch.cat(outs)
        return out.tolist()


BENIGN = True
