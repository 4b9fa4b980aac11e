"""Queries are sent to self.device on purpose, where the trainer has put a large memory bank."""
import torch
import torch.nn as nn
import memory
from dpfix.verify import two_devices


class Retriever(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.device = device
        self.enc = nn.Linear(4, 4)
        self.bank = None

    def forward(self, x):
        query = self.enc(x).to(self.device)  # the bank lives on the main GPU only
        return torch.mm(query, self.bank.t())


def build():
    device = torch.device("cuda:0" if torch.cuda.is_available() else "cpu")
    return memory.attach(Retriever(device).to(device), device)


def check(model):
    with two_devices():
        torch.manual_seed(0)
        net = build().cuda()
        out = nn.DataParallel(net)(torch.arange(16.0).view(4, 4).cuda())
        return [round(v, 3) for v in out.flatten().tolist()]


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
