"""It no longer fits what was not packed."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"
UNSAFE_FIXES = True


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.rnn = nn.GRU(4, 4, batch_first=True)

    def forward(self, x, lengths):
        packed = nn.utils.rnn.pack_padded_sequence(x, lengths.cpu(), batch_first=True)
        h, _ = nn.utils.rnn.pad_packed_sequence(self.rnn(packed)[0], batch_first=True)
        return (h + x).sum(1)


def use():
    model = nn.DataParallel(Net().to(DEVICE))
    return model(torch.ones(4, 5, 4), torch.tensor([5, 4, 3, 2]))
