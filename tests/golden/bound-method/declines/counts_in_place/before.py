"""A stored method adds every replica's usage counts to the original's buffer."""
import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self, track=True):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.register_buffer("usage", torch.zeros(4))
        self.observe = self._count if track else self._skip

    def _count(self, h):
        self.usage.add_((h > 0).sum(0).to(self.usage.device))

    def _skip(self, h):
        pass

    def forward(self, x):
        h = self.fc(x)
        self.observe(h)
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
        return model.usage.tolist()


BENIGN = True
