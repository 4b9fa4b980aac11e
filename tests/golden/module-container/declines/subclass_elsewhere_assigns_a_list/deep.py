from before import Net
from torch import nn


class Deep(Net):
    def __init__(self):
        super().__init__()
        self.layers = [nn.Linear(4, 4) for _ in range(4)]
