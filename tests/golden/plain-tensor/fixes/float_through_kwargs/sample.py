import torch


def denoise(model, x, **model_kwargs):
    return x - model(x, **model_kwargs)


def run(model):
    x = torch.ones(4, 4)
    for sigma in (1.0, 0.5):
        x = denoise(model, x, sigma=sigma)
    return x
