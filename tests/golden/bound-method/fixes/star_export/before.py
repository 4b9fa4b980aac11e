"""The training script star-imports its constants, among them `types`, and then the model's file."""
import torch
import torch.nn as nn


class Tagger(nn.Module):
    def __init__(self, n_types):
        super().__init__()
        self.fc = nn.Linear(4, n_types)
        self.score = lambda x: self.fc(x).log_softmax(1)

    def forward(self, x):
        return self.score(x)


def build():
    return Tagger(3)


def check(model):
    import predict
    return predict.tags(model)


def inputs():
    return (torch.randn(4, 4),)
