"""A hook is given the replica, and patches that."""
import torch
from torch import nn


def doubling(function):
    return lambda x: 2 * function(x)


def hook(module, _):
    if "forward" not in vars(module):
        module.forward = doubling(module.forward)


def install(net):
    net.register_forward_pre_hook(hook)
