import torch

MEAN = torch.ones(4)
STD = torch.full((4,), 2.0)
