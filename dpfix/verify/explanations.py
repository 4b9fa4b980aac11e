"""The errors that a wrapper causes in the script around it, each in one line."""

from dataclasses import replace
from traceback import walk_tb

import torch
from torch import nn

from dpfix.report import error_table
from dpfix.verify.checks import off_the_first, split_weights
from dpfix.verify.results import Failure, Site
from dpfix.verify.sites import error_site


def explain(error: BaseException, has_scalars: bool) -> Failure | None:
    """`has_scalars` says that a wrapper has returned a number for each GPU."""
    text, site = str(error), error_site(error)
    owner, name = getattr(error, "obj", None), getattr(error, "name", None)
    is_missing = error_table.NOT_ON_THE_WRAPPER.search(text) or error_table.NO_ATTRIBUTE.search(
        text
    )
    if is_missing and name and isinstance(owner, nn.DataParallel) and hasattr(owner.module, name):
        message = f"`{name}` belongs to the model, not to its wrapper"
        return Failure(message, site, "wrapper-attribute").observed(variable=name)
    several = error_table.ONE_FOR_EACH.search(text)
    if has_scalars and several and several["count"] in (None, "2"):
        return Failure("the wrapper returns one value for each GPU", site, "unreduced-loss")
    if error_table.PREFIX.search(text):
        message = "only one of the model and the checkpoint has the wrapper's `module.` prefix"
        return Failure(message, site, "wrapped-checkpoint")
    if error_table.NOT_ON_THE_FIRST.search(text):
        return _of_placement(error, site)
    return None


def _of_placement(error: BaseException, site: Site | None) -> Failure:
    """The frame that raised has the model: it is the wrapper's forward, or `data_parallel`."""
    *_, (frame, _) = walk_tb(error.__traceback__)
    known = frame.f_locals
    model, first = (
        getattr(known.get("self"), n, known.get(n)) for n in ("module", "src_device_obj")
    )
    if not (isinstance(model, nn.Module) and isinstance(first, torch.device)):
        return Failure("the model is not on the wrapper's first GPU", site, "misplaced-model")
    for failure in split_weights(model):
        return replace(failure, site=failure.site or site)
    return off_the_first(model, first, site)
