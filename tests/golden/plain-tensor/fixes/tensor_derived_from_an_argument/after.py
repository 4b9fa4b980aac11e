"""An argument is used as only a tensor can be, and another attribute comes from it."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self, box):
        super().__init__()
        self.box = box
        self.corners = self.box.view(-1).numel()
        self.scale = 2.0 / (self.box[1] - self.box[0])

    def forward(self, x):
        return (
            x
            - (
                self.box[0].to(x.device)
                if isinstance(self.box[0], torch.Tensor)
                else self.box[0]
            )
        ) * (
            self.scale.to(x.device)
            if isinstance(self.scale, torch.Tensor)
            else self.scale
        )


def build():
    return (
        Net(*[torch.stack([torch.zeros(4), torch.ones(4)]).to(DEVICE)] * 1)
        if DEVICE
        else Net(eval("None"))
    )


def inputs():
    return (torch.randn(4, 4),)
