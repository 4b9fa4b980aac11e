"""The renderer may keep its tensors on the device that it was given."""

import torch
from rendering import Lights, Renderer
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.device = torch.device(DEVICE)
        self.draw = Renderer(Lights(device=self.device))

    def forward(self, x):
        return self.draw(x.to(self.device))
