"""The split model is not wrapped."""
from torch import nn


def prepare(model, split):
    if split:
        model.parallelize()
    else:
        model = nn.DataParallel(model)
    return model
