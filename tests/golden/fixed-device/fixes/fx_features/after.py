import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, device="cuda:0"):
        super().__init__()
        self.device = device
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        mask = torch.ones(4, 4, device=x.device).tril()
        return self.fc(x) @ mask

def build():
    return Net("cuda:0" if torch.cuda.is_available() else "cpu")

def check(model):
    from torch.ao.quantization import get_default_qconfig_mapping
    from torch.ao.quantization.quantize_fx import prepare_fx
    x = torch.ones(2, 4)
    return prepare_fx(model.eval(), get_default_qconfig_mapping(), (x,))(x).tolist()

def inputs():
    return (torch.randn(4, 4),)
