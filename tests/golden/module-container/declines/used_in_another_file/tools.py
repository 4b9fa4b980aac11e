from before import Net


def with_head(model: Net, head):
    return model.layers + [head]
