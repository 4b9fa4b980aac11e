"""The old forward is put aside by one function and the new one attached by another."""
import torch
import torch.nn as nn
import types


def remember_forward(module):
    if not hasattr(module, "_old_forward"):
        module._old_forward = module.forward


def scaled_forward(self, x):
    return self._old_forward(x) * self.out_scale


def add_scaling(model, scale):
    for layer in model.children():
        remember_forward(layer)
        layer.out_scale = scale
        layer.forward = types.MethodType(scaled_forward, layer)
    return model


def build():
    return add_scaling(nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4)), 0.5)


def inputs():
    return (torch.randn(4, 4),)
