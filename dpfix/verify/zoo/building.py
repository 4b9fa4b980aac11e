"""From a plan to a model and its inputs. The same plan always gives the same."""

import doctest
import inspect
import re
import textwrap
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any, NamedTuple
from unittest.mock import patch

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only

from dpfix.verify import checks, randomness
from dpfix.verify.objects import tensors_in
from dpfix.verify.replicas import Call
from dpfix.verify.results import CannotVerify
from dpfix.verify.zoo import recipes, shrinking
from dpfix.verify.zoo.guesses import BATCH, Settings

_Listener = Callable[[nn.Module, Call], None]


class Plan(NamedTuple):
    """Its arguments are source text, for the globals of the file."""

    path: str
    expression: str
    recipe: Mapping[str, Any]
    arguments: str | None = ""
    """None for those of the docstring's example."""
    inputs: str | None = ""
    part: str = ""
    """The path of the child that is meant, which is given what it receives in the whole."""


class _Caught(BaseException):
    """Ends a run at the call that was waited for."""


def evaluate(text: str, names: dict[str, Any]) -> Any:
    helpers = {"torch": torch, "_small": shrinking.small, "_import": import_module}
    helpers["_settings"] = Settings
    return eval(text, {**names, **helpers, "_call": lambda *args, **kwargs: Call(args, kwargs)})


def build(plan: Plan, names: dict[str, Any]) -> Any:
    randomness.seed(0)
    maker = evaluate(plan.expression, names)
    if plan.arguments is None:
        return _example(maker, names)[0]
    guessed = evaluate(f"_call({plan.arguments})", names)
    given = recipes.supplied(plan.recipe.get("arguments", ()))
    return maker(*given.args, *guessed.args, **guessed.kwargs | given.kwargs)


def inputs_of(plan: Plan, names: dict[str, Any]) -> Call:
    randomness.seed(0)
    if "inputs" in plan.recipe:
        return recipes.supplied(plan.recipe["inputs"], has_shapes=True)
    if plan.inputs is not None:
        return Call(*evaluate(f"_call({plan.inputs})", names))
    if call := _example(evaluate(plan.expression, names), names)[1]:
        return _batched(call)
    raise CannotVerify("its example does not call it")


def realise(plan: Plan, names: dict[str, Any]) -> tuple[nn.Module, Call]:
    model, call = build(plan, names), inputs_of(plan, names)
    is_lazy = any(map(nn.parameter.is_lazy, (*model.parameters(), *model.buffers())))
    if plan.part or is_lazy:
        model = placed(model)
    if plan.part:
        child = model.get_submodule(plan.part)
        caught = _first_call(lambda: forward(model, call), lambda module: module is child)
        if not caught:
            raise CannotVerify(f"`{plan.part}` is not called")
        return child, _batched(caught[1])
    if is_lazy:
        forward(model, call)  # As DataParallel requires.
    return model, call


def placed(model: nn.Module) -> nn.Module:
    """On the first GPU, and without a wrapper."""
    model = model.module if isinstance(model, nn.DataParallel) else model
    model.to("cuda")
    return model


def forward(model: nn.Module, call: Call, *, is_training: bool = False) -> Any:
    """Run a model that is on the first GPU, and go on where the model mixes devices."""
    with checks.two_devices() as devices, devices.lenient(), torch.no_grad():  # type: ignore[attr-defined]
        model.train(is_training)
        args, kwargs = tree_map_only(Tensor, lambda each: each.to("cuda").clone(), tuple(call))
        return model(*args, **kwargs)


@contextmanager
def listening(listener: _Listener) -> Iterator[None]:
    """Tell of each call of a Module before it is made. Global hooks are not given keywords."""
    real = nn.Module._call_impl

    def call(module: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
        listener(module, Call(args, kwargs))
        return real(module, *args, **kwargs)  # type: ignore[no-untyped-call]

    with patch.object(nn.Module, "_call_impl", call):
        yield


def _first_call(
    run: Callable[[], object], is_wanted: Callable[[nn.Module], bool]
) -> tuple[nn.Module, Call] | None:
    def listener(module: nn.Module, call: Call) -> None:
        if is_wanted(module):
            raise _Caught(module, call)

    try:
        with listening(listener):
            run()
    except _Caught as caught:
        return caught.args[0], caught.args[1]
    return None


def example_code(maker: Any) -> list[str]:
    """The statements in the docstring of a class, if they build it."""
    if not inspect.isclass(maker):
        return []
    text, code = vars(maker).get("__doc__") or "", []
    with suppress(ValueError, TypeError):
        code += [each.source for each in doctest.DocTestParser().get_examples(text)]
    blocks = re.findall(r"(?:```\w*|::(?: python)?)\n+(( +).*\n(?:\2.*\n|\s*\n)*)", text + "\n")
    code += [textwrap.dedent(block).partition("```")[0] for block, _ in blocks]
    return code if any(f"{maker.__name__}(" in each for each in code) else []


def _example(kind: type, names: dict[str, Any]) -> tuple[Any, Call | None]:
    """The first instance that the example calls, with its inputs, or else one that it makes."""
    scope = {"torch": torch, "nn": nn, **names}

    def run() -> None:
        with checks.two_devices() as devices, devices.lenient():  # type: ignore[attr-defined]
            for statement in example_code(kind):
                with suppress(Exception):
                    exec(statement, scope)

    if caught := _first_call(run, lambda module: type(module) is kind):
        return caught
    for name, value in scope.items():
        if type(value) is kind and name not in names:
            return value, None
    raise CannotVerify("its example does not run")


def _batched(call: Call) -> Call:
    """With a batch that can be halved, also in the tensors that were to be broadcast over it."""
    size = next((len(each) for each in tensors_in(call) if each.dim()), BATCH)
    wanted = size if size >= BATCH else max(2 * size, BATCH)

    def grown(tensor: Tensor) -> Tensor:
        tensor = tensor.detach()
        if not tensor.dim() or len(tensor) not in (1, size):
            return tensor
        # Equal samples would hide that a model mixes them.
        varies = tensor.is_floating_point() and len(tensor) == size
        copies = range(wanted // len(tensor))
        return torch.cat([tensor * (1 - n / 8) if varies else tensor for n in copies])

    return Call(*tree_map_only(Tensor, grown, tuple(call)))
