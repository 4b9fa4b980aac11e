"""A training script whose model fails on two GPUs, for a reason that its source does not show."""

import torch
from torch import nn

device = "cuda:0" if torch.cuda.is_available() else "cpu"


class Roads(nn.Module):
    def __init__(self, **tables):
        super().__init__()
        self.fc = nn.Linear(3, 3)
        vars(self).update(tables)

    def forward(self, x):
        return self.fc(torch.matmul(x, self.graph)) + torch.arange(3)


model = nn.DataParallel(Roads(graph=torch.rand(3, 3, device=device)).to(device))
optimizer = torch.optim.Adam(model.parameters())
for batch in torch.randn(1000, 4, 3):
    optimizer.zero_grad()
    model(batch).square().mean().backward()
    optimizer.step()
