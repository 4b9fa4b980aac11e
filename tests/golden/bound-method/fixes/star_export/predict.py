from constants import *
from before import *


def tags(model):
    return [types[i] for i in model(torch.eye(4)).argmax(1).tolist()]
