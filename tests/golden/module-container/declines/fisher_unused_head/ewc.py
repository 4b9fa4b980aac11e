import torch
import torch.nn as nn
import torch.nn.functional as F

def importance(model, x):
    model(x).pow(2).mean().backward()
    fisher = {}
    for name, p in model.named_parameters():
        fisher[name] = (p.grad ** 2).mean().item()
    return fisher
