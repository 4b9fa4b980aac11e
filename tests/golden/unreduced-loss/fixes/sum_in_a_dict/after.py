"""The loss is summed over the samples."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return {"loss": nn.functional.mse_loss(self.fc(x), x, reduction="sum")}


def use():
    model = nn.DataParallel(Net().to(DEVICE))
    loss = model(torch.ones(4, 4))["loss"]
    (loss / 2).sum().backward()
    return float(loss.sum())
