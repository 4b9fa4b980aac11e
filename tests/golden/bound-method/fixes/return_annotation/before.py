import torch
from torch import nn


from typing import Dict

class Net(nn.Module):
    def __init__(self, deploy=True):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        if deploy:
            self.forward = self._forward_deploy

    def _forward_deploy(self, x: torch.Tensor) -> torch.Tensor:
        return self.fc(x)

    def forward(self, x: torch.Tensor) -> Dict[str, torch.Tensor]:
        return {"logits": self.fc(x), "features": x}

def build():
    return Net()

def inputs():
    return (torch.randn(4, 4),)
