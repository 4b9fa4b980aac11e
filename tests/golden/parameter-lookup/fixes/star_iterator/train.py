from batching import Iterator
from before import *


def epoch(model):
    return [model(batch).sum().item() for batch in Iterator(torch.ones(8, 4), 4)]
