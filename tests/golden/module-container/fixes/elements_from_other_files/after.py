"""The base class and the elements come from other files."""
from parts import Base, make_block


from torch import nn


class Net(Base):
    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList([make_block() for _ in range(2)])

    def forward(self, x):
        return sum(block(x) for block in self.blocks)
# from torch is imported only elsewhere.


ADDS_KEYS = True
