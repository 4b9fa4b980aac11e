import torch

RATES = {"encoder": 1e-4, "decoder": 1e-3}


def make_optimizer(model):
    groups = [{"params": p, "lr": RATES[name.split(".")[0]]} for name, p in model.named_parameters()]
    return torch.optim.SGD(groups, lr=1e-3)
