def shift(layer, x, by):
    h = layer(x)
    return h + by
