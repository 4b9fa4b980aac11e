"""Training saves the wrapper, and testing loads the model."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"
UNSAFE_FIXES = True


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x)


def save(file):
    model = nn.DataParallel(Net())
    torch.save({"model": model.module.state_dict()}, file)


def use():
    import io

    file = io.BytesIO()
    save(file)
    file.seek(0)
    Net().load_state_dict(torch.load(file)["model"])
