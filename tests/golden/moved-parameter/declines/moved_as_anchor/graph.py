import torch
import torch.nn as nn
import torch.nn.functional as F


ADJ = torch.ones(4, 4).triu().cuda()


def propagate(h):
    return h @ ADJ
