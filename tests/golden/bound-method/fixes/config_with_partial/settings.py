from functools import partial
import torch.nn.functional as F


class AttrDict(dict):
    def __getattr__(self, key):
        try:
            return self[key]
        except KeyError:
            raise AttributeError(key)


def default_config():
    return AttrDict(width=4, gain=0.5, act=partial(F.leaky_relu, negative_slope=0.2))
