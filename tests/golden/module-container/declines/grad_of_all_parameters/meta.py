import torch


def inner_step(model, x):
    loss = model(x).pow(2).mean()
    grads = torch.autograd.grad(loss, model.parameters())
    return grads[0].tolist()
