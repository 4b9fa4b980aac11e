"""The fixed initial state goes to a GRU beside a PackedSequence."""

import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence

DEVICE = torch.device("cuda:0" if torch.cuda.is_available() else "cpu")


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.gru = nn.GRU(3, 5, batch_first=True)
        self.h0 = torch.full((1, 1, 5), 0.1).to(DEVICE)

    def forward(self, x, lengths):
        h0 = self.h0.repeat(1, x.size(0), 1)
        packed = pack_padded_sequence(x, lengths.cpu(), batch_first=True)
        _, h = self.gru(packed, h0)
        return h[0]


def build():
    return Net()


def inputs():
    return torch.randn(4, 6, 3), torch.tensor([6, 5, 4, 2])
