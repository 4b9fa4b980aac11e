import torch
import torch.nn as nn
import torch.nn.functional as F

import copy


def effect(model, x):
    without = copy.copy(model)
    without.pos = None
    return (model(x) - without(x)).abs().sum().item()
