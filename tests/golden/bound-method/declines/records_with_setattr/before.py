"""A stored method records statistics on the original with setattr, which works under DataParallel."""
import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self, verbose=True):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.record = self._record if verbose else self._ignore

    def _record(self, name, value):
        setattr(self, "last_" + name, tuple(value.shape))

    def _ignore(self, name, value):
        pass

    def forward(self, x):
        h = self.fc(x)
        self.record("shape", h)
        return h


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
        return model.last_shape


BENIGN = True
