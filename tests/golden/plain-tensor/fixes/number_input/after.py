import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.freqs = torch.arange(4.0)
        self.fc = nn.Linear(4, 4)

    def forward(self, t):
        return self.fc(
            torch.sin(
                t
                * (
                    self.freqs.to(t.device)
                    if isinstance(t, torch.Tensor)
                    else self.freqs
                )
            )
        )

def inputs():
    return (torch.rand(4, 1),)

def check(model):
    import sample
    return sample.sweep(model, 3)

def build():
    return Net()
