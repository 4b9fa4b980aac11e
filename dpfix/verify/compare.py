"""Comparing values, wherever their tensors are."""

import math
import reprlib
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from dpfix.verify.objects import SCALARS

_MASKED = 9_000


def plain(tensor: Tensor) -> Tensor:
    tensor = tensor.detach().cpu()
    if tensor.is_nested:
        return tensor.to_padded_tensor(0)
    return tensor.dequantize() if tensor.is_quantized else tensor.to_dense()


def is_identical(first: Any, second: Any) -> bool:
    """Whether two tensors or scalars hold the same numbers, in any dtype. NaN equals NaN."""
    if not (isinstance(first, Tensor) and isinstance(second, Tensor)):
        return type(first) is type(second) and (first is second or bool(first == second))
    with torch._C.DisableTorchFunction():
        if first.is_meta or second.is_meta:
            return first.is_meta and second.is_meta
        first, second = plain(first), plain(second)
        if first.shape != second.shape:
            return False
        second = second.to(first.dtype)
        return torch.equal(first, second) or bool(
            ((first == second) | (first.isnan() & second.isnan())).all()
        )


def difference(
    expected: Mapping[str, Any], actual: Mapping[str, Any], *, is_loose: bool = False
) -> str | None:
    """How the first of the named values differs by more than rounding, if any does.

    `is_loose` allows for kernels that work in another way on a batch of another size.
    """
    for name in {**expected, **actual}:
        if name not in expected or name not in actual:
            return f"{name} is {'missing' if name in expected else 'new'}"
        first, second = expected[name], actual[name]
        if isinstance(first, Tensor) and isinstance(second, Tensor):
            with torch._C.DisableTorchFunction():
                if how := _tensor_difference(plain(first), plain(second), is_loose):
                    return f"{name} {how}"
        elif isinstance(first, (Tensor, *SCALARS)) and not is_identical(first, second):
            return f"{name} is {reprlib.repr(second)}, not {reprlib.repr(first)}"
    return None


def _tensor_difference(expected: Tensor, actual: Tensor, is_loose: bool) -> str | None:
    if (expected.shape, expected.dtype) != (actual.shape, actual.dtype):
        return (
            f"is {actual.dtype} {tuple(actual.shape)}, not {expected.dtype} {tuple(expected.shape)}"
        )
    if is_identical(expected, actual):
        return None
    if not (expected.is_floating_point() or expected.is_complex()):
        return f"differs in {int((expected != actual).sum())} of {expected.numel()} elements"
    # Sums taken in another order differ in proportion to their largest terms. A huge value that
    # is the same on both sides is a mask, and no such term.
    tolerance = math.pow(torch.finfo(expected.dtype).eps, 1 / 2 if is_loose else 2 / 3)
    sizes = expected.abs().nan_to_num(0, 0, 0)
    scale = float(sizes.masked_fill_((sizes >= _MASKED) & (expected == actual), 0).max())
    if torch.allclose(actual, expected, rtol=0, atol=tolerance * scale, equal_nan=True):
        return None
    return f"differs by up to {float((expected - actual).abs().max()):.3g}"
