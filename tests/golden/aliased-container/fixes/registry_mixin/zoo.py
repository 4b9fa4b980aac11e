from before import Net

MODELS = {}


class Registered:
    def __init_subclass__(cls, **kwargs):
        super().__init_subclass__(**kwargs)
        if cls.__name__ in MODELS:
            raise KeyError(f"{cls.__name__} is already registered")
        MODELS[cls.__name__] = cls


class Small(Net, Registered):
    pass
