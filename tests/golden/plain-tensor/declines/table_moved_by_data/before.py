"""A plain table is moved through .data by cuda(), and indexed with labels that stay on the host."""
import torch
import torch.nn as nn
import torch.nn.functional as F
from dpfix.verify import two_devices


class ClassCodes(nn.Module):
    def __init__(self):
        super().__init__()
        self.codes = torch.randn(10, 4)
        self.fc = nn.Linear(4, 4)

    def cuda(self, device=None):
        self.codes.data = self.codes.data.cuda(device)
        return super().cuda(device)

    def forward(self, x, labels):
        wanted = self.codes[labels.view(-1)]
        return F.cosine_similarity(self.fc(x), wanted)


def build():
    return ClassCodes()


def check(model):
    with two_devices():
        return model.cuda()(torch.ones(4, 4).cuda(), torch.arange(4)).tolist()


def inputs():
    return torch.randn(4, 4), torch.arange(4)
