"""The attribute shares a local list that is filled afterwards; a ModuleList made at the assignment stays empty."""
import torch


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        steps = torch.nn.ModuleList()
        self.steps = steps
        for _ in range(2):
            steps.append(torch.nn.Linear(6, 6))

    def forward(self, x):
        for step in self.steps:
            x = step(x).tanh()
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 6),)


ADDS_KEYS = True
