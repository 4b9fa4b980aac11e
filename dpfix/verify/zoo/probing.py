"""Whether guessed inputs suit a model on one device, and have a batch as their first dimension."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only

from dpfix.verify import randomness
from dpfix.verify.compare import difference, plain
from dpfix.verify.objects import tensors_in
from dpfix.verify.replicas import Call
from dpfix.verify.trial import flatten
from dpfix.verify.zoo.building import forward

NO_BATCH = "the first dimension of the guessed inputs is no batch"
MIXES = "it mixes the samples of a batch, or the guessed inputs do not have the batch first"
_Tensors = dict[str, Tensor]


def doubt_about(model: nn.Module, call: Call) -> str:
    """Why half of these inputs is not half of the work, if it is not. Raises if they do not run."""
    before = randomness.fingerprint()
    whole = _tensors(forward(model, call))
    is_random = randomness.fingerprint() != before
    if not any(each.dim() for each in tensors_in(call)):
        return "it takes no tensor that DataParallel could split"
    try:
        halves = [_half(call, index) for index in range(2)]
        first, second = (_tensors(forward(model, half)) for half in halves)
    except Exception:
        return NO_BATCH
    doubt = _mismatch(whole, first, second, has_values=not is_random)
    # A model that carries state from call to call is for the check to judge.
    if doubt == MIXES and difference(whole, _tensors(forward(model, call))):
        doubt = ""
    # This comes last, since it changes the statistics of batch norm.
    forward(model, halves[0], is_training=True)
    return doubt


def _mismatch(whole: _Tensors, first: _Tensors, second: _Tensors, *, has_values: bool) -> str:
    """How the outputs for two halves fail to add up to that for the whole batch, if they do."""
    for name, expected in whole.items():
        try:
            joined = torch.cat(
                [each[name].reshape(each[name].shape or 1) for each in (first, second)]
            )
        except (KeyError, RuntimeError):
            return f"{name} does not have the batch first"
        if expected.numel() == 1 and joined.numel() == 2:
            total = joined.sum().reshape(expected.shape).to(expected.dtype)
            allowed = [total, total / 2]
        elif expected.shape == joined.shape:
            allowed = [joined]
        else:
            return f"{name} does not have the batch first"
        differences = (difference({"": expected}, {"": each}, is_loose=True) for each in allowed)
        if has_values and all(differences):
            return MIXES
    return ""


def _half(call: Call, index: int) -> Call:
    return Call(*tree_map_only(Tensor, lambda each: each.chunk(2)[index], tuple(call)))


def _tensors(output: Any) -> _Tensors:
    return {name: plain(each) for name, each in flatten(output).items() if isinstance(each, Tensor)}
