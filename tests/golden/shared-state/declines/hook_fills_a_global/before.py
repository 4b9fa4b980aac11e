"""The hooks of all replicas write to one global dict, which forward reads."""
import torch
from torch import nn


activations = {}


def keep(name):
    def hook(module, inputs, output):
        activations[name] = output

    return hook


def make_backbone():
    backbone = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4))
    backbone[0].register_forward_hook(keep("first"))
    backbone.activations = activations
    return backbone


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.backbone = make_backbone()

    def forward(self, x):
        return self.backbone(x) + self.backbone.activations["first"]
