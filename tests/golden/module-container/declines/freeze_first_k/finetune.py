import torch
import torch.nn as nn
import torch.nn.functional as F

def fix_stem(model, count=2):
    for i, p in enumerate(model.parameters()):
        if i < count:
            p.requires_grad = False
