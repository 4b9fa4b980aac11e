from before import Steps
from torch import nn


class Net(nn.Module, Steps):
    def __init__(self):
        nn.Module.__init__(self)
        Steps.__init__(self)

    def forward(self, x):
        return self.run(x)
