import torch


def to_device(model, device):
    model.to(device)
    for module in model.modules():
        for key, value in list(vars(module).items()):
            if torch.is_tensor(value):
                setattr(module, key, value.to(device))
    return model
