"""In a worker: finding arguments and inputs with which a model runs on one device."""

import inspect
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, NamedTuple

from torch import nn
from torch.nn.modules.module import register_module_parameter_registration_hook

from dpfix.verify.options import Options
from dpfix.verify.replicas import Call
from dpfix.verify.results import CannotVerify
from dpfix.verify.sites import classes_of, is_framework, located
from dpfix.verify.zoo import building, guesses, probing, recipes, shrinking
from dpfix.verify.zoo.building import Plan
from dpfix.verify.zoo.climbing import Choice, Climb

_MOST_BUILDS = 16
_MOST_DOUBTS = 8
_COPIES = 7
"""How many times the weights a check holds."""
_QUICK = 2_000_000
"""A model with more weights than this is first tried with smaller defaults."""


class Searched(NamedTuple):
    plan: Plan
    doubt: str
    """Why the first dimension of the inputs is no batch, if it is not."""
    kinds: set[str]
    """The names of the model's class and of its bases."""
    parts: dict[tuple[str, str], str]
    """By the file and name of its class, the path of a child that was called."""
    weights: int


def search(start: Plan, options: Options, names: dict[str, Any]) -> Searched | None:
    """None if it turns out to be no model. Raises CannotVerify if no guess works."""
    maker = building.evaluate(start.expression, names) if _is_there(start, names) else None
    if not callable(maker) or (inspect.isclass(maker) and not issubclass(maker, nn.Module)):
        return None
    if getattr(maker, "forward", None) is nn.Module.forward:
        raise CannotVerify("it has no `forward`")
    if inspect.isabstract(maker):
        raise CannotVerify("it is abstract")
    finder = _Finder(start, maker, names, options)
    if not (found := finder.best()):
        return None
    plan, doubt, model = found
    model = building.placed(model)
    paths = {id(module): path for path, module in model.named_modules() if path}
    parts: dict[tuple[str, str], str] = {}

    def note(module: nn.Module, call: Call) -> None:
        if id(module) in paths and not is_framework((kind := type(module)).__module__):
            parts.setdefault(
                (os.path.realpath(inspect.getfile(kind)), kind.__name__), paths[id(module)]
            )

    with suppress(Exception), building.listening(note):
        building.forward(model, building.inputs_of(plan, names))
    return Searched(plan, doubt, _kinds(model), parts, _weights(model))


def search_part(plan: Plan, names: dict[str, Any]) -> Searched:
    model, call = building.realise(plan, names)
    return Searched(plan, probing.doubt_about(model, call), _kinds(model), {}, _weights(model))


def _is_there(plan: Plan, names: dict[str, Any]) -> bool:
    """A definition under an `if` may not have been made."""
    return not plan.expression.isidentifier() or plan.expression in names


class _Finder:
    def __init__(self, start: Plan, maker: Any, names: dict[str, Any], options: Options) -> None:
        self._start, self._maker, self._names, self._memory = start, maker, names, options.memory
        self._deadline = time.process_time() + min(options.timeout / 4, 3)
        self._build_error = self._call_error = self._complaint = ""

    def best(self) -> tuple[Plan, str, nn.Module] | None:
        doubtful: list[tuple[Plan, str, nn.Module]] = []
        for plan, model in islice(self._models(), _MOST_BUILDS):
            # A helper such as `conv3x3` gives one of PyTorch's own layers.
            is_layer = is_framework(type(model).__module__)
            if not isinstance(model, nn.Module) or (is_layer and not any(model.children())):
                return None
            for each, doubt in self._inputs(plan, model):
                if not doubt:
                    return each, doubt, model
                doubtful.append((each, doubt, model))
                if len(doubtful) == _MOST_DOUBTS:
                    return doubtful[0]
        if doubtful:
            return doubtful[0]
        if self._call_error:
            how = "its inputs fail" if "inputs" in self._start.recipe else "no guessed input fits"
            raise CannotVerify(f"{how}: {self._call_error}")
        raise CannotVerify(f"it cannot be built: {self._build_error}")

    def _models(self) -> Iterator[tuple[Plan, Any]]:
        is_unaided = not self._start.recipe
        if is_unaided and building.example_code(self._maker):
            with suppress(Exception, SystemExit):
                yield self._build(None)
        given = recipes.supplied(self._start.recipe.get("arguments", ()))
        listed = guesses.parameters(self._maker)[len(given.args) :]
        free = {each.name: each for each in listed if each.name not in given.kwargs}
        defaults = {name: p.default for name, p in free.items() if p.default is not p.empty}
        offline = {n: repr(value) for n, value in shrinking.suitable(defaults).items()}
        options = {
            name: guesses.arguments(self._maker, each, self._names)
            for name, each in free.items()
            if name not in offline and defaults.get(name) is None
        }
        required = {name: each for name, each in options.items() if name not in defaults}
        for name in filter(guesses.is_configuration, options.keys() & defaults):
            # Left out, it would be made at its full size.
            required[name] = [*(n for n in options[name][:2] if n.startswith("_small")), "None"]

        def attempt(choice: Choice) -> tuple[Plan, Any]:
            *shrunk, usual = (
                _listed(
                    {n: repr(v) for n, v in shrinking.smaller(defaults, level).items()}
                    | offline
                    | choice
                )
                for level in range(len(shrinking.LEVELS))
            )
            shrunk = [each for each in shrunk if each != usual and is_unaided]
            if shrunk:
                try:
                    return self._build(usual, _QUICK)
                except CannotVerify:
                    for arguments in shrunk:
                        with suppress(Exception):
                            return self._runnable(*self._build(arguments))
            return self._build(usual)

        climb = Climb(attempt, required, options, self._deadline)
        for _, built in climb:
            yield built
            climb.heed(self._complaint)
        self._build_error = climb.error

    def _runnable(self, plan: Plan, model: nn.Module) -> tuple[Plan, nn.Module]:
        """Smaller defaults may no longer fit each other, which only a call shows."""
        next(self._inputs(plan, model))
        return plan, model

    def _build(self, arguments: str | None, most: int | None = None) -> tuple[Plan, Any]:
        plan = self._start._replace(arguments=arguments)
        with _weights_up_to(most or self._memory * 2**20 // (4 * _COPIES)):
            return plan, building.build(plan, self._names)

    def _inputs(self, plan: Plan, model: nn.Module) -> Iterator[tuple[Plan, str]]:
        """The plans with which the model runs, each with any doubt about its batch."""
        is_supplied = "inputs" in plan.recipe
        model = building.placed(model)

        def tried(inputs: str | None) -> tuple[Plan, str]:
            each = plan._replace(inputs=inputs)
            call = building.inputs_of(each, self._names)
            if is_supplied:
                building.forward(model, call)
            return each, "" if is_supplied else probing.doubt_about(model, call)

        if is_supplied or plan.arguments is None:
            try:
                yield tried(None)
            except (Exception, SystemExit) as error:
                self._call_error = self._call_error or (located(error) if is_supplied else "")
        if is_supplied:
            return
        stand_in = inspect.Parameter("x", inspect.Parameter.POSITIONAL_ONLY)
        listed = guesses.parameters(model.forward)
        is_named = listed and (
            listed[0].kind < listed[0].KEYWORD_ONLY or listed[0].default is listed[0].empty
        )
        first, *others = listed if is_named else [stand_in, *listed]
        main = guesses.first_inputs(model, first)
        options = {each.name: guesses.other_inputs(each, main) for each in others}
        required = {each.name: options[each.name] for each in others if each.default is each.empty}

        def attempt(choice: Choice) -> tuple[Plan, str]:
            leading = choice[first.name]
            rest = {n: leading if v == guesses.SAME else v for n, v in choice.items()}
            if first.kind == first.KEYWORD_ONLY:
                return tried(_listed(rest))
            del rest[first.name]
            return tried(f"{leading}, {_listed(rest)}")

        # Other arguments may do better, so some time is left for them. A large model needs more.
        now = time.process_time()
        deadline = now + max((self._deadline - now) / 2, 0.3) + min(_weights(model) / 1e7, 5)
        climb = Climb(attempt, {first.name: main, **required}, options, deadline)
        yield from (each for _, each in climb)
        self._call_error, self._complaint = self._call_error or climb.error, climb.complaint


def _kinds(model: nn.Module) -> set[str]:
    return {name for _, name in classes_of(type(model))}


def _weights(model: nn.Module) -> int:
    return sum(each.numel() for each in model.parameters() if not nn.parameter.is_lazy(each))


def _listed(choice: Choice) -> str:
    return ", ".join(f"{name}={value}" for name, value in choice.items())


@contextmanager
def _weights_up_to(most: int) -> Iterator[None]:
    """Stop building as soon as the model is too large, before its weights are filled."""
    sizes: dict[int, int] = {}
    total = 0

    def count(module: nn.Module, name: str, weight: nn.Parameter) -> None:
        nonlocal total
        size = 0 if nn.parameter.is_lazy(weight) else weight.numel()
        total += size - sizes.get(id(weight), 0)  # A tied weight is registered again.
        sizes[id(weight)] = size
        if total > most:
            raise CannotVerify(f"it has more than {most // 10**6} million weights (--memory)")

    with register_module_parameter_registration_hook(count):
        yield
