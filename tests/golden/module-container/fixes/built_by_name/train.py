import before as models


def from_config(cfg):
    return getattr(models, cfg["arch"])(**cfg["args"])
