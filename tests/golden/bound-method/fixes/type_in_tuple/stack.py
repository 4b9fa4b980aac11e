from torch import nn

class Stack(nn.Module):
    def __init__(self, layers, takes_scale):
        super().__init__()
        self.layers = nn.ModuleList(layers)
        self.takes_scale = takes_scale

    def forward(self, x):
        for layer in self.layers:
            x = layer(x, 0.5) if type(layer) in self.takes_scale else layer(x)
        return x
