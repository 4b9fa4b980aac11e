from torch import nn


class Other(nn.Module):
    def __init__(self, norm):
        super().__init__()
        self.norm = norm(4)
        for p in self.parameters():
            nn.init.normal_(p)

    def forward(self, x):
        return self.norm(x)
