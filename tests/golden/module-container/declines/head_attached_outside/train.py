import torch.nn as nn

from before import Net


class Backbone(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(4, 4)
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(self.body(x))


def weights_init(m):
    if isinstance(m, nn.Linear):
        nn.init.normal_(m.weight, std=0.02)


def make_model():
    model = Backbone()
    model.fc = Net()
    model.apply(weights_init)
    return model
