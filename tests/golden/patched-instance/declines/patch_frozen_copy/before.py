"""The patched forward closes over a deep copy of the layer that it patches."""
import torch
import torch.nn as nn
import torch.nn.functional as F
import copy
import types


def centre_at_init(layer):
    """Lazy training: subtract the function at initialisation."""
    initial = copy.deepcopy(layer)

    def forward(self, x):
        return F.linear(x, self.weight, self.bias) - 0.5 * initial(x).detach()

    layer.forward = types.MethodType(forward, layer)


def build():
    model = nn.Sequential(nn.Linear(4, 4), nn.Tanh()).to(torch.device("cuda:0" if torch.cuda.is_available() else "cpu"))
    centre_at_init(model[0])
    return model


def inputs():
    return (torch.randn(4, 4),)
