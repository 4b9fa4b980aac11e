import torch
import torch.nn as nn
import torch.nn.functional as F

def make_actor(model):
    actor = nn.Linear(4, 4)
    for dst, src in zip(actor.parameters(), model.parameters()):
        dst.data.copy_(src.data)
    return actor
