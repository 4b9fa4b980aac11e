import copy


def classifier_view(extractor, temperature):
    """The same weights, with the class's own forward."""
    view = copy.copy(extractor)
    del view.forward
    view.temperature = temperature
    return view
