def step(model, x):
    loss = model(x).pow(2).mean()
    loss.backward()
    for param in model.parameters():
        param.grad.data.clamp_(-1, 1)
    return loss.item()
