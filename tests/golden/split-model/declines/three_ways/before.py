"""parallelize, device_map, and children on two GPUs."""
from torch import nn
from toolbox import AutoModel


class Halves(nn.Module):
    def __init__(self):
        super().__init__()
        self.a = nn.Linear(4, 4).cuda(0)
        self.b = nn.Linear(4, 4).cuda(1)


def spread(model):
    model.parallelize()
    return nn.DataParallel(model)


def loaded(name):
    return nn.DataParallel(AutoModel.from_pretrained(name, device_map="auto"))


def halved():
    return nn.DataParallel(Halves())
