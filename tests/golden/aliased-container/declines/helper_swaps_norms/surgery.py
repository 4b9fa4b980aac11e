import torch
import torch.nn as nn
import torch.nn.functional as F

def swap_norms(model):
    for name, child in model.named_children():
        if isinstance(child, nn.LayerNorm):
            setattr(model, name, nn.GroupNorm(1, child.normalized_shape[0]))
        else:
            swap_norms(child)
    return model
