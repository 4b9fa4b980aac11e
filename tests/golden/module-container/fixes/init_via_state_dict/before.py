"""The DenseNet idiom initialises in place through state_dict(); the listed layers start as the identity."""
import torch
import torch.nn as nn
import torch.nn.functional as F

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Linear(4, 4)
        self.mixers = [nn.Linear(4, 4) for _ in range(2)]
        for mixer in self.mixers:
            nn.init.eye_(mixer.weight)
        for key in self.state_dict():
            if key.split('.')[-1] == 'weight':
                nn.init.kaiming_normal_(self.state_dict()[key], mode='fan_out')
            elif key.split('.')[-1] == 'bias':
                self.state_dict()[key][...] = 0

    def forward(self, x):
        x = self.stem(x)
        for mixer in self.mixers:
            x = mixer(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
