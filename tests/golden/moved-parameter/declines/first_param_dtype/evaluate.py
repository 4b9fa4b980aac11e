import torch


def predict(model, rows):
    dtype = next(model.parameters()).dtype
    return model(torch.tensor(rows, dtype=dtype)).tolist()
