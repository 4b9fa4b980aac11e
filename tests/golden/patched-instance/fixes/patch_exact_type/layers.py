from torch import nn

class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x, scale=1.0):
        return self.fc(x) * scale

class Stack(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList([Block(), nn.ReLU(), Block()])

    def forward(self, x):
        for block in self.blocks:
            x = block(x, 0.5) if type(block) is Block else block(x)
        return x
