def override(model, values):
    for module in model.modules():
        for name, value in values.items():
            if hasattr(module, name):
                setattr(module, name, value)
