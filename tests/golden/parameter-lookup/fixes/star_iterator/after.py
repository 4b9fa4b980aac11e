"""The training script star-imports this typed file after its own `Iterator`."""
from typing import Any
import typing
import torch
import torch.nn as nn


def _replica_parameters(module: Any) -> typing.Iterator[torch.Tensor]:
    """Like `module.parameters()`, which is empty on a DataParallel replica."""
    found: typing.Iterator[Any] = module.parameters()
    if "_former_parameters" in vars(module):
        own = (vars(m).get("_former_parameters", {}) for m in module.modules())
        found = (p for p in {p: None for ps in own for p in ps.values()})
    return found


class Net(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.fc(x.to(next(_replica_parameters(self)).dtype))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


def check(model):
    import train
    return train.epoch(model)
