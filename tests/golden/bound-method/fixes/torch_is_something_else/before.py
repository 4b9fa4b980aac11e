"""The helper needs the name `torch`."""

from torch.nn import Linear, Module

torch = True


class Net(Module):
    def __init__(self):
        super().__init__()
        self.fc = Linear(4, 4)
        self.step = lambda h: self.fc(h)

    def forward(self, x):
        return self.step(x)
