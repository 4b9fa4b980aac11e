def low_memory(model):
    model.cuda()
    model.get_input_embeddings().cpu()
    return model.eval()
