"""Trainable mixing logits are deliberately kept out of parameters() for a second optimiser. They are not
replicated, and making them Parameters would hand them to the first optimiser as well."""
import torch
from torch import nn


class KernelSizeSearch(nn.Module):
    def __init__(self, channels=4, sizes=(1, 3, 5)):
        super().__init__()
        self.candidates = nn.ModuleList(nn.Conv1d(channels, channels, k, padding=k // 2) for k in sizes)
        self.choice_logits = torch.zeros(len(sizes), requires_grad=True)
        self._search_variables = [self.choice_logits]

    def make_optimisers(self):
        return torch.optim.SGD(self.parameters(), lr=0.05), torch.optim.Adam(self._search_variables, lr=1e-3)

    def forward(self, signal):
        outputs = torch.stack([conv(signal) for conv in self.candidates], dim=-1)
        return outputs @ self.choice_logits.softmax(dim=0).to(outputs.device)


def build():
    return KernelSizeSearch()


def inputs():
    return (torch.randn(4, 4, 10),)
