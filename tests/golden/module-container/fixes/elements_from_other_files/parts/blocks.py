from torch.nn.modules.module import Module as _Module
from torch.nn import Linear


class Base(_Module):
    pass


def make_block():
    return Linear(4, 4)
