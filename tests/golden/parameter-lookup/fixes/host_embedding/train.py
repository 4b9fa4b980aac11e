from before import Net

def low_memory():
    model = Net().cuda()
    model.emb.cpu()  # the table is too big for the GPU
    return model
