"""The training script star-imports this typed file after its own `Iterator`."""
import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.fc(x.to(next(self.parameters()).dtype))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


def check(model):
    import train
    return train.epoch(model)
