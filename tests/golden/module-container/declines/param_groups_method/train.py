import torch


def make_optimizer(model, lr=0.01):
    groups = [{"params": model.parameters()}]
    groups += [head.param_group(lr) for head in model.heads]
    return torch.optim.SGD(groups, lr=lr)
