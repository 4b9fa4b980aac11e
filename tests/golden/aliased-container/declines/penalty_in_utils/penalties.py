def l2(layers, device):
    total = 0
    for layer in layers:
        for p in layer.parameters():
            total = total + p.pow(2).sum().to(device)
    return total
