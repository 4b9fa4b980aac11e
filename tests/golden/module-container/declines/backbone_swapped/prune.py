import torch.nn as nn

from before import Net


class Plain(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = [nn.ReLU(), nn.Tanh()]


class Detector(nn.Module):
    def __init__(self):
        super().__init__()
        self.backbone = Plain()

    def drop_last(self):
        self.backbone.layers.pop()
        return len(self.backbone.layers)


def run():
    detector = Detector()
    detector.backbone = Net()
    return detector.drop_last()
