"""The constructor makes its optimiser from parameters() after a list of parameters, DQN-tutorial style."""
import torch
import torch.nn as nn
import torch.nn.functional as F

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.gains = [nn.Parameter(torch.ones(4)) for _ in range(2)]
        self.optimizer = torch.optim.SGD(self.parameters(), lr=0.1)

    def forward(self, x):
        return self.fc(x * self.gains[0]) * self.gains[1]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


def check(model):
    for _ in range(3):
        model.optimizer.zero_grad()
        model(torch.ones(4, 4)).pow(2).mean().backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 0.5)
        model.optimizer.step()
    return model.fc.weight.sum().item()
