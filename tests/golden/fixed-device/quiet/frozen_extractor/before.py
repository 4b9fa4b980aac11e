import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, extractor, device):
        super().__init__()
        self.device = device
        self.extractor = extractor
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        # The frozen extractor is no Module, and lives on one GPU.
        feats = self.extractor(x.to(self.device))
        return self.fc(feats.to(x.device))

def build():
    from features import Extractor
    device = "cuda:0" if torch.cuda.is_available() else "cpu"
    return Net(Extractor(device), device)

def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
