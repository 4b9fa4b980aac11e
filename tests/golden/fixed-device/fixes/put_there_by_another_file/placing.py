def place(tensor, device):
    return tensor.to(device)
