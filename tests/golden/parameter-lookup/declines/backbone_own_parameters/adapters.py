import torch.nn as nn


class Adapted(nn.Module):
    def __init__(self):
        super().__init__()
        self.base = nn.Linear(4, 4)
        self.adapter = nn.Linear(4, 4)

    def parameters(self, recurse=True):
        """Only the adapter is optimised."""
        return self.adapter.parameters(recurse)

    def forward(self, x):
        return self.base(x) + self.adapter(x)
