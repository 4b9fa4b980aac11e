import torch.nn as nn


def relu_to_gelu(module):
    for name, child in module.named_children():
        if isinstance(child, nn.ReLU):
            module._modules[name] = nn.GELU()
        else:
            relu_to_gelu(child)
