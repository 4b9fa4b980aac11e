"""Each argument keeps its place."""

import torch
from torch import nn


class Loop:
    def __init__(self, name, model, optimizer):
        self.model, self.optimizer = model, optimizer

    def update(self):
        self.optimizer.step()


def make_loop(name, *args):
    return Loop(name, *args)


def main():
    model = nn.DataParallel(nn.Linear(4, 4))
    make_loop("a", model, torch.optim.SGD(model.parameters(), 0.1)).update()
