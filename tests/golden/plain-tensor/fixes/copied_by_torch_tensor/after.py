"""One use copies the plain tensor with torch.tensor, which keeps its device."""
import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.prior = torch.full((4,), 0.25).to(device)
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        logits = self.fc(x) + self.prior.log().to(x.device)
        target = torch.tensor(self.prior, dtype=torch.float32)
        return logits.softmax(1) - target.to(x.device)


def build():
    return Net(torch.device("cuda:0" if torch.cuda.is_available() else "cpu"))


def inputs():
    return (torch.randn(4, 4),)
