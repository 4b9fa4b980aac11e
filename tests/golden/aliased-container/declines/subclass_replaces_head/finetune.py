import torch.nn as nn

from before import Net


class Wider(Net):
    def __init__(self):
        super().__init__()
        self.layers.append(nn.Linear(4, 4))
