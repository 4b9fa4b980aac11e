"""A utility wraps every child in a module that moves its input, so inputs stay on the host."""
import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        offset = torch.ones(4, device=next(self.parameters()).device)
        return self.fc(x) + offset


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


def check(model):
    import utils
    from dpfix.verify import two_devices
    with two_devices():
        return utils.feed_from_host(model.cuda())(torch.ones(4, 4)).tolist()
