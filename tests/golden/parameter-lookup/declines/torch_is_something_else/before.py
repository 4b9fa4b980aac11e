"""The helper needs the name `torch`."""

from torch.nn import Linear, Module

torch = True


class Net(Module):
    def __init__(self):
        super().__init__()
        self.fc = Linear(4, 4)

    def forward(self, x):
        return self.fc(x) + sum(p.sum() for p in self.parameters())


def patch(model):
    model.forward = lambda x: model.fc(x)
