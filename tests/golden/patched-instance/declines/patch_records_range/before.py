"""A weightless layer is patched to record its range on itself, which the calibration script then reads."""
import torch
import torch.nn as nn
from dpfix.verify import two_devices


def watch(layer):
    old = layer.forward
    layer.act_max = 0.0

    def forward(x):
        y = old(x)
        layer.act_max = max(layer.act_max, y.max().item())
        return y

    layer.forward = forward


def build():
    model = nn.Sequential(nn.Linear(4, 4), nn.ReLU(), nn.Linear(4, 2))
    for layer in model.modules():
        if isinstance(layer, nn.ReLU):
            watch(layer)
    return model


def check(model):
    with two_devices():
        torch.manual_seed(0)
        net = build().cuda()
        out = nn.DataParallel(net)(torch.arange(16.0).view(4, 4).cuda())
        return net[1].act_max > 0


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
