import torch.nn as nn


def place(model, device):
    """Embedding tables are too large for the GPU."""
    for name, child in model.named_children():
        if not isinstance(child, nn.Embedding):
            child.to(device)
    return model


def score(model, ids):
    return model(ids).tolist()
