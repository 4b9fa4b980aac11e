import types
import torch
from torch import nn


def add_adapter(layer, adapter):
    def adapted(self, x):
        return nn.functional.linear(x, self.weight, self.bias) + adapter(x)

    layer.forward = types.MethodType(adapted, layer)

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.adapter = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x)

def build():
    model = Net()
    add_adapter(model.fc, model.adapter)
    return model

def inputs():
    return (torch.randn(4, 4),)
