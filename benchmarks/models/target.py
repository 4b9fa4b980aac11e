"""One model as a target for `dpfix verify`. The environment says which."""

import os
import pickle

from benchmarks.models import runs

_recipe = runs.prepare(pickle.loads(bytes.fromhex(os.environ[runs.VARIABLE])))


def build():
    runs.build(_recipe)  # A first import may draw numbers.
    return runs.build(_recipe)


def inputs():
    args, kwargs = runs.inputs(_recipe)
    return kwargs or args
