import torch


def attach(model, device):
    model.bank = torch.randn(6, 4).to(device)
    return model
