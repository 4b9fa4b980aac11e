from torch.fx.experimental.optimization import fuse


def folded(model):
    return fuse(model.eval())
