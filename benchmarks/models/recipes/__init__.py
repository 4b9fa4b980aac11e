"""How to build each model, with a tiny configuration and random weights."""

from benchmarks.models.recipes import (
    espnet,
    mmdet,
    nncf,
    pretrainedmodels,
    pyiqa,
    small_zoos,
    transformers_2,
    transformers_5,
)

_MODULES = (transformers_2, transformers_5, pretrainedmodels, espnet, mmdet, nncf, pyiqa)
ZOOS = {zoo.name: zoo for zoo in (*(module.ZOO for module in _MODULES), *small_zoos.ZOOS)}
