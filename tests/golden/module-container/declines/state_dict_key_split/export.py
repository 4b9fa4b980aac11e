import torch
import torch.nn as nn
import torch.nn.functional as F


def to_caffe(model):
    blobs = {}
    for key, value in model.state_dict().items():
        layer, kind = key.split(".")
        blobs.setdefault(layer, {})[kind] = value.tolist()
    return blobs
