def weight_norms(model):
    norms = {}
    for name, child in model.named_children():
        norms[name] = child.weight.norm().item()
    return norms
