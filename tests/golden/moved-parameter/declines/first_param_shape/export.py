import torch
import torch.nn as nn
import torch.nn.functional as F

def dry_run(model):
    obs_dim = next(model.parameters()).size(1)
    return model(torch.zeros(1, obs_dim)).tolist()
