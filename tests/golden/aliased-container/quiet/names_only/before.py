"""The list holds names, which were made together with the layers."""
from toolbox import build_layer
import torch


class Net(torch.nn.Module):
    def __init__(self, configs):
        super().__init__()
        self.names = []
        for config in configs:
            name, layer = build_layer(config)
            self.add_module(name, layer)
            self.names.append(name)

    def forward(self, x):
        for name in self.names:
            x = getattr(self, name)(x)
        return x
