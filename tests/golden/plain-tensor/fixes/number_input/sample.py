import numpy as np

def sweep(model, steps):
    return [model(t).tolist() for t in np.linspace(0, 1, steps).tolist()]
