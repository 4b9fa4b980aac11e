def count(model):
    model.forward = model.plain
