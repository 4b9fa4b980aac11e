import torch
import torch.nn as nn
import torch.nn.functional as F


DEVICE = torch.device("cuda:0")


def to_var(t):
    return t.to(DEVICE)
