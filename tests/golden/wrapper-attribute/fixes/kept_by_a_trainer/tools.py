from torch import nn


def wrap(model):
    return nn.DataParallel(model)
