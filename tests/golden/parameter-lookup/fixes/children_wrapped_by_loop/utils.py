import torch.nn as nn


class Fed(nn.Module):
    def __init__(self, module):
        super().__init__()
        self.module = module

    def forward(self, x):
        return self.module(x.cuda())


def feed_from_host(model):
    for name, child in list(model.named_children()):
        model._modules[name] = Fed(child)
    return model
