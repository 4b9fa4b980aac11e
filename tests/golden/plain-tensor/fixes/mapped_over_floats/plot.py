def curve(model):
    grid = [i / 4 for i in range(5)]
    return [y.item() for y in map(model, grid)]
