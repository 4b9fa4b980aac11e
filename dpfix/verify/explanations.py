"""The errors that a wrapper causes in the script around it, each in one line."""

import re

from torch import nn

from dpfix.verify.results import Failure
from dpfix.verify.sites import error_site

_ONE_FOR_EACH = re.compile(
    "grad can be implicitly created only for scalar outputs|Tensor with 2 elements cannot be"
    "|only one element tensors can be converted"
)
_PREFIX = re.compile(r'(Missing|Unexpected) key\(s\) in state_dict: "module\.')


def explain(error: BaseException, has_scalars: bool) -> Failure | None:
    """`has_scalars` says that a wrapper has returned a number for each GPU."""
    text, site = str(error), error_site(error)
    missing = re.fullmatch(r"'(\w+)' object has no attribute '(\w+)'", text)
    owner = getattr(error, "obj", None)
    if missing and isinstance(owner, nn.DataParallel) and hasattr(owner.module, missing[2]):
        return Failure(
            f"`{missing[2]}` belongs to the model, not to its wrapper", site, "wrapper-attribute"
        )
    if has_scalars and _ONE_FOR_EACH.search(text):
        return Failure("the wrapper returns one value for each GPU", site, "unreduced-loss")
    if _PREFIX.search(text):
        message = "only one of the model and the checkpoint has the wrapper's `module.` prefix"
        return Failure(message, site, "wrapped-checkpoint")
    if "module must have its parameters and buffers on device" in text:
        return Failure("the model is not on the wrapper's first GPU", site, "split-model")
    return None
