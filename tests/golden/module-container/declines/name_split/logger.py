import torch
import torch.nn as nn
import torch.nn.functional as F

def summaries(model):
    out = {}
    for name, p in model.named_parameters():
        layer, kind = name.split('.')
        out['%s/%s' % (layer, kind)] = p.norm().item()
    return out
