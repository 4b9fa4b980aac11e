"""Which expression each of the user's functions was in at a mismatch, and with which operands."""

import inspect
import os
from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from types import FrameType
from typing import Any

from torch import Tensor

from dpfix.observations import Operand, Position, Step
from dpfix.verify.placement import is_in_place
from dpfix.verify.sites import user_site

_MOST_STEPS = 4
Test = Callable[[Tensor], bool]


def steps_of(frames: list[FrameType], is_stray: Test, is_beside: Test) -> tuple[Step, ...]:
    """`frames` start with the outermost, and the steps with the innermost."""
    calls = [(frame, callee) for frame, callee in pairwise(frames) if user_site(frame)]
    return tuple(_step(*call, is_stray, is_beside) for call in calls[::-1][:_MOST_STEPS])


def _step(frame: FrameType, callee: FrameType, is_stray: Test, is_beside: Test) -> Step:
    name, has_receiver, given = _call_in(callee)
    operands = list(_tensors(given))
    is_inline = frame.f_code.co_name in ("<listcomp>", "<dictcomp>") and frame.f_back
    visible = {**(frame.f_back.f_locals if is_inline and frame.f_back else {}), **frame.f_locals}
    variables = ((name, value) for name, value in visible.items() if isinstance(value, Tensor))
    return Step(
        _position(frame),
        tuple(place for place, tensor in operands if is_stray(tensor)),
        tuple(place for place, tensor in operands if is_beside(tensor)),
        has_receiver,
        name == "__setitem__" or is_in_place(name),
        tuple(name for name, tensor in variables if is_beside(tensor)),
    )


def _position(frame: FrameType) -> Position:
    code, path = frame.f_code, os.path.realpath(frame.f_code.co_filename)
    known: Any = getattr(code, "co_positions", tuple)()  # There is one for every two bytes.
    _, last, _, column = next(islice(known, frame.f_lasti // 2, None), [None] * 4)
    return Position(path, frame.f_lineno, (last, column) if last and column else None)


def _call_in(callee: FrameType) -> tuple[str, bool, dict[int | str, Any]]:
    """A function's name, whether it has a receiver, and its arguments by place and by keyword."""
    code, values = callee.f_code, callee.f_locals
    if code.co_name == "__torch_function__" and "func" in values:  # It stands for native code.
        name = getattr(values["func"], "__name__", "")
        is_method = getattr(Tensor, name, None) is values["func"]
        return name, is_method, {**dict(enumerate(values["args"])), **(values["kwargs"] or {})}
    names, rest, keywords = inspect.getargs(code)
    placed = [*map(values.get, names[: code.co_argcount]), *values.get(rest or "", ())]
    named = {name: values.get(name) for name in names} | dict(values.get(keywords or "", {}))
    has_receiver = names[:1] in (["self"], ["cls"], ["module"])
    return code.co_name, has_receiver, {**dict(enumerate(placed)), **named}


def _tensors(given: dict[int | str, Any]) -> Iterator[tuple[Operand, Tensor]]:
    for key, value in given.items():
        if isinstance(value, Tensor):
            yield (key,), value
        elif isinstance(value, list | tuple):
            yield from (((key, i), t) for i, t in enumerate(value) if isinstance(t, Tensor))
