import torch
from torch import nn
from dpfix.verify import two_devices


class Net(nn.Module):
    def __init__(self, device="cuda:0"):
        super().__init__()
        self.device = device

    def forward(self, sigma: torch.Tensor, x: torch.Tensor):
        return sigma * x + torch.ones(4, device=self.device)

def build():
    return Net("cuda:0" if torch.cuda.is_available() else "cpu")

def inputs():
    return (torch.rand(4, 1), torch.randn(4, 4))

def check(model):
    with two_devices():
        return Net("cuda:0")(torch.tensor(0.5), torch.ones(2, 4).cuda()).tolist()
