import torch
from torch import nn
from dpfix.verify import two_devices


class Net(nn.Module):
    def __init__(self, device="cpu"):
        super().__init__()
        self.freqs = torch.arange(4.0).to(device)
        self.fc = nn.Linear(4, 4)

    def forward(self, x: torch.Tensor, t: torch.Tensor):
        emb = torch.sin(t * (self.freqs.to(t.device) if isinstance(t, torch.Tensor) and t.is_cuda else self.freqs))
        return self.fc(x + emb)

def build():
    return Net("cuda:0" if torch.cuda.is_available() else "cpu")

def inputs():
    return (torch.randn(4, 4), torch.rand(4, 1))

def check(model):
    with two_devices():
        net = Net("cuda:0").cuda()
        return [net(torch.ones(2, 4).cuda(), t).tolist() for t in torch.linspace(0, 1, 3)]
