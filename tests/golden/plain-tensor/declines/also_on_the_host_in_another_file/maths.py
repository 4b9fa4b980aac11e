def shift(x, by):
    return x + by + float(by.numpy().sum())
