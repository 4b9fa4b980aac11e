"""It takes no length."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"
UNSAFE_FIXES = True


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x, lengths):
        rows = [row[:length] for row, length in zip(x, lengths.tolist())]
        return nn.utils.rnn.pad_sequence(rows, batch_first=True)


def use():
    model = nn.DataParallel(Net().to(DEVICE))
    return model(torch.ones(4, 5, 4), torch.tensor([5, 4, 3, 2]))
