import torch.fx as fx


class LeafTracer(fx.Tracer):
    def is_leaf_module(self, module, name):
        return not list(module.children())


def to_graph(model):
    return fx.GraphModule(model, LeafTracer().trace(model))
