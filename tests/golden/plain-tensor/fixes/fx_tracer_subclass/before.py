"""The project traces the model with its own fx.Tracer, not with symbolic_trace."""
import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.mean = torch.tensor([0.5, 0.4, 0.4, 0.3])
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x - self.mean)


def build():
    return Net()


def check(model):
    import surgery
    return surgery.to_graph(model)(torch.ones(4, 4)).tolist()


def inputs():
    return (torch.randn(4, 4),)
