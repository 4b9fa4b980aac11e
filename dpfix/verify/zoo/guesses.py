"""Likely arguments and inputs, as source text, from signatures and from a model's first layers.

Nearly every size is the same number, so that most of them fit each other. No guess for a
constructor holds a tensor or a weight, which the model might be blamed for not registering.
"""

import enum
import inspect
import re
import sys
import typing
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from inspect import Parameter
from typing import Any

import torch
from torch import nn

from dpfix.verify.sites import is_framework
from dpfix.verify.zoo import shrinking

BATCH = 4
SIZE = 16
SAME = "same"
"""Stands for the guess for the first input."""
_LAYER = "torch.nn.Identity()"
_OF_TYPE = {
    "int": [str(SIZE), "2", "3", "1", "64"],
    "float": ["0.5", "1.0", "2.0"],
    "bool": ["False", "True"],
    "sizes": [
        *(repr([SIZE] * count) for count in (2, 4, 3, 5, 1)),
        *(repr([2] * count) for count in (2, 4, 3, 1)),
        repr((SIZE, SIZE)),
        repr((3, SIZE, SIZE)),
        "[1, 1, 1, 1]",
        "[3, 3, 3]",
        "[0.5, 1.0]",
        "[0.5, 0.5, 0.5]",
    ],
    "layer": [_LAYER, "torch.nn.Identity", f"[{_LAYER}, {_LAYER}]", "torch.relu"],
    "other": ["None", "{}"],
}
_FOR_A_GPU = {
    shrinking.GPU_SWITCH: "True",
    r"device": "'cuda'",
    r"(gpu|device)_?id": "0",
    r"(gpu|device)_?ids": "[0]",
}
"""Any other guess would itself be to blame for a mismatch of devices."""
_BY_NAME = {
    r"^(use|is|has|with|do|add|apply)_|bias$|pretrain|^(affine|causal|inplace)$": ["False", "True"],
    r"^dtype$": ["torch.float32"],
    r"drop|^p$|prob|momentum|^eps": ["0.1"],
    r"kernel|^k$|ksize|^ks$": ["3", "(3, 3)", "1", "[3, 3]"],
    r"stride|dilation|groups?$|padding|^pad$|^axis$|expan|ratio|mult": ["1", "2", "(1, 1)"],
    r"(idx|index|_id)$": ["0", "1"],
    r"(spatial|^n|^num)_?dims?$|^dimensions?$|^rank$": ["2", "1", "3"],
    r"heads?$|depth$|layers?$|blocks?$|scale|factor|levels?$|stages?$|^n$|top_?k|reduction": ["2"],
    r"patch|window|pool": ["4", "(4, 4)"],
}
_KIND_BY_NAME = {
    r"^(norm|act)|_(layer|fn|cls|func)$"
    r"|^(fn|module|model|net|layer|block|backbone|encoder|decoder)$": "layer",
    r"shape|sizes|dims|depths|list|resolution|widths|strides": "sizes",
    r"mode$|type$|name$|method$": "str",
}
_NUMBERS = r"^([hwnk]|height|width|dim|axis|scale|alpha)$|(size|shape|_len|length)$|^(num|n)_"
_INTEGERS = r"ids?$|tokens?$|labels?$|ind(ex|ices)|idx|^(t|y|text|target)s?$|steps?$|positions?$"


class Settings(dict[str, Any]):
    """In place of parsed options or a dict of them: it guesses each value by its name."""

    def __missing__(self, name: str) -> Any:
        guess = _for_name(name.lower(), "", ["'relu'"])[0]
        return eval(guess, {"torch": torch})

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]


def is_configuration(name: str) -> bool:
    return bool(re.search(r"(^|_)(configs?|cfg|conf|args|opts?|options|hp|h?params)$", name))


def parameters(function: Any) -> list[Parameter]:
    """The named ones, with those of a base class to which `**kwargs` is handed on."""
    found: dict[str, Parameter] = {}
    makers = [function]
    if inspect.isclass(function):
        # A metaclass may hide the signature of the class.
        bases = (vars(base) for base in function.__mro__)
        makers = [partial(base["__init__"], None) for base in bases if "__init__" in base]
    for maker in makers:
        try:
            listed = list(inspect.signature(maker).parameters.values())
        except (TypeError, ValueError):
            break
        for each in listed:
            if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
                # A subclass may well supply what its base requires.
                is_own = maker is makers[0] or not found or each.default is not each.empty
                found.setdefault(each.name, each if is_own else each.replace(default=None))
        if all(each.kind != each.VAR_KEYWORD for each in listed):
            break
    return list(found.values())


def arguments(maker: Any, parameter: Parameter, names: dict[str, Any]) -> list[str]:
    found = [*_of_classes(maker, parameter, names)]
    found += ["_settings()"] if is_configuration(parameter.name) else []
    found += _for_name(parameter.name.lower(), _text(parameter.annotation), _strings(maker))
    return list(dict.fromkeys(found))


def _for_name(name: str, hint: str, strings: list[str]) -> list[str]:
    for pattern, only in _FOR_A_GPU.items():
        if re.fullmatch(pattern, name):
            return [only]
    kinds = {**_OF_TYPE, "str": strings}
    typed = [kind for kind in ("int", "float", "bool", "str") if re.search(rf"\b{kind}\b", hint)]
    if re.search(r"Module|Callable|[Tt]ype\[", hint):
        typed = ["layer"]
    elif re.search(r"(?i)\b(list|tuple|sequence|iterable)\b", hint):
        is_either = re.search(r"(^|\| |Union\[)(int|float)\b", hint)
        typed = [*typed, "sizes"] if is_either else ["sizes"]
        typed = ["str", *typed] if re.search(r"(^|\| |Union\[)str\b", hint) else typed
    named = [each for key, values in _BY_NAME.items() if re.search(key, name) for each in values]
    likely = [kind for key, kind in _KIND_BY_NAME.items() if re.search(key, name)]
    if typed[:1] in (["sizes"], ["layer"], ["str"], ["bool"]) or (
        likely[:1] == ["layer"] and not typed
    ):
        named = []
    if re.search(r"(depth|layer|block|head|stride|repeat|ratio)s$", name):
        kinds["sizes"] = sorted(kinds["sizes"], key=lambda each: str(SIZE) in each)
    general = [each for kind in typed or [*likely, *kinds] for each in kinds[kind]]
    return [*named, *general, "None"]


def _text(annotation: Any) -> str:
    if annotation is Parameter.empty:
        return ""
    return annotation.__name__ if type(annotation) is type else str(annotation)


def _strings(maker: Any) -> list[str]:
    """The words in its code, one of which an argument may have to be."""
    function = inspect.unwrap(maker.__init__ if inspect.isclass(maker) else maker)
    code, names = getattr(function, "__code__", None), getattr(function, "__globals__", {})
    values: list[Any] = [
        *map(names.get, getattr(code, "co_names", ())),
        *getattr(code, "co_consts", ()),
    ]
    flat = [
        each for value in values for each in (value if type(value) in (tuple, list) else [value])
    ]
    words = [each for each in flat if type(each) is str and re.fullmatch(r"\w[\w.-]*", each)]
    return [repr(each) for each in (*words[:6], "relu", "batch")]


def _of_classes(maker: Any, parameter: Parameter, names: dict[str, Any]) -> Iterator[str]:
    """Choices that an annotation lists, configuration objects, and the file's own blocks."""
    hints = [parameter.annotation]
    for base in getattr(maker, "__mro__", ()):
        hints.append(vars(base).get("__annotations__", {}).get(parameter.name))
        hints.append(vars(base).get(f"{parameter.name}_class"))
    kinds: list[Any] = []
    for hint in hints:
        with suppress(Exception):
            hint = eval(hint, dict(names)) if isinstance(hint, str) else hint
            if typing.get_origin(hint) is typing.Literal:
                yield from map(repr, typing.get_args(hint))
            kinds += typing.get_args(hint) or [hint]
    endings: tuple[str, ...] = (parameter.name.replace("_", "").lower(),)
    if is_configuration(parameter.name):
        endings += ("config", "cfg", "args", "options", "params")
    if len(endings[0]) > 2:
        kinds += [value for name, value in names.items() if name.lower().endswith(endings)][:4]
    for kind in kinds:
        if not inspect.isclass(kind) or is_framework(kind.__module__) or kind is maker:
            continue
        is_near = names.get(kind.__name__) is kind
        if not (is_near or hasattr(sys.modules.get(kind.__module__), kind.__name__)):
            continue
        name = kind.__name__ if is_near else f"_import({kind.__module__!r}).{kind.__name__}"
        if issubclass(kind, enum.Enum):
            yield from (f"{name}[{member!r}]" for member in list(kind.__members__)[:3])
        elif issubclass(kind, nn.Module):
            yield name
        else:
            yield from (f"_small({name}, {level})" for level in range(len(shrinking.LEVELS)))


def first_inputs(model: nn.Module, parameter: Parameter) -> list[str]:
    if _is_for_numbers(_text(parameter.annotation)):
        return other_inputs(parameter, [])
    sizes = _stated_sizes(model)
    suited = [each for layer in _first_layers(model) for each in _suited(layer, sizes)]
    shapes = [(SIZE,) * rank for rank in (3, 2, 1, 4)]
    shapes += [(3, 32, 32), (1, 32, 32), (3,), (2,), (3, 3), (SIZE, 2), (SIZE, 3), (4,), ()]
    shapes += [(1, SIZE, SIZE, SIZE), (shrinking.WIDTH,), (SIZE, shrinking.WIDTH), (1024,)]
    tensors = [*suited, *(_floats(*shape) for shape in shapes), _integers(SIZE), _integers()]
    if re.search(_INTEGERS, parameter.name):
        tensors.insert(0, _integers(SIZE))
    widths = [each.in_channels for each in model.modules() if isinstance(each, nn.Conv2d)][:4]
    lists = [f"[{', '.join([each] * count)}]" for each in tensors[:2] for count in (2, 4, 3)]
    lists += [f"[{', '.join(_floats(n, 32 >> i, 32 >> i) for i, n in enumerate(widths))}]"]
    lists += [f"{{'0': {tensors[0]}, '1': {tensors[0]}}}"]
    is_list = re.search(r"(?i)^(typing\.)?(list|tuple|sequence|dict)", _text(parameter.annotation))
    return list(dict.fromkeys([*lists, *tensors] if is_list else [*tensors, *lists]))


def other_inputs(parameter: Parameter, first: list[str]) -> list[str]:
    name, hint = parameter.name.lower(), _text(parameter.annotation)
    numbers = [str(SIZE), "4", "1", f"({SIZE}, {SIZE})", "(4, 4)", "0.5", "False"]
    if _is_for_numbers(hint):
        return ["False", *numbers] if "bool" in hint else numbers
    if "Tensor" not in hint and re.search(_NUMBERS, name):
        return [*numbers, f"torch.full(({BATCH},), {SIZE})"]
    integers = [_integers(SIZE), _integers(), _integers(SIZE, SIZE), _integers(1, SIZE, SIZE)]
    found = [SAME, *first[:6], *(_floats(*[SIZE] * rank) for rank in range(4)), *integers]
    found += [_floats(1, SIZE, SIZE), _floats(3, 3), _floats(2), _floats(3), "None"]
    if "mask" in name:
        shapes = [(SIZE,), (1, SIZE), (SIZE, SIZE), (1, 1, SIZE)]
        found[:0] = ["None", *(f"torch.ones({(BATCH, *each)}).bool()" for each in shapes)]
    elif re.search(r"len(gth)?s?$", name):
        found[:0] = [f"torch.full(({BATCH},), {SIZE})"]
    elif re.search(r"pixel|image|img", name):
        found[:0] = [each for each in first if re.match(rf"torch.rand\({BATCH}, [13], \d+, ", each)]
    elif re.search(_INTEGERS, name):
        found[1:1] = integers
    return list(dict.fromkeys(found))


def _is_for_numbers(hint: str) -> bool:
    return not re.search("Tensor|Float|Int|Any", hint) and bool(
        re.search(r"\b(int|float|bool|Size)\b", hint)
    )


def _floats(*shape: int) -> str:
    return f"torch.rand({', '.join(map(str, (BATCH, *shape)))})"


def _integers(*shape: int) -> str:
    return f"torch.randint(2, {(BATCH, *shape)})"


def _first_layers(model: nn.Module) -> Iterable[nn.Module]:
    """The first of each kind and width, since one that is made first need not be called first."""
    found: dict[tuple[str, ...], nn.Module] = {}
    for layer in model.modules():
        takes_images = getattr(layer, "in_channels", None) in (1, 3)
        if (len(found) < 4 or takes_images) and (suited := tuple(_suited(layer, []))):
            found.setdefault(suited, layer)
    return [*found.values()]


def _stated_sizes(model: nn.Module) -> list[int]:
    """Such as `image_size`, on the model, on its children or on their configurations."""
    owners = list(model.modules())
    held = [value for owner in owners[:8] for value in vars(owner).values()]
    found = []
    for owner in (*owners, *held):
        for name, value in (
            owner if type(owner) is dict else getattr(owner, "__dict__", {})
        ).items():
            if re.search(r"(img|image|input|sample)_(size|res)|seq_?len|resolution", str(name)):
                value = value[-1] if isinstance(value, tuple | list) and value else value
                found += [value] if type(value) is int and 1 < value <= 1024 else []
    return list(dict.fromkeys(found))[:2]


def _suited(layer: nn.Module, sizes: list[int]) -> Iterator[str]:
    if isinstance(layer, nn.Embedding | nn.EmbeddingBag):
        yield from (_integers(length) for length in (SIZE, *sizes))
    elif isinstance(layer, nn.modules.conv._ConvNd):
        rank, width = len(layer.kernel_size), layer.in_channels or SIZE
        usual = {1: [SIZE, 128, 4096], 2: [SIZE, 32, 64, 28, 128, 224, 256], 3: [SIZE, 32, 64]}[
            rank
        ]
        if rank == 2 and width <= 4:
            usual = [32, 64, *sizes, 28, SIZE, 84, 96, 128, 224, 256, 299, 384]
        yield from (_floats(width, *[size] * rank) for size in (*usual, *sizes))
        yield from (_floats(SIZE, width), _floats(SIZE, SIZE, width))
        yield from [_floats(4096)] if (rank, width) == (1, 1) else []
    elif is_framework(type(layer).__module__) or not any(layer.children()):
        keys = ("in_features", "input_size", "embed_dim", "num_features", "num_channels")
        widths = [*(vars(layer).get(key) for key in keys), *getattr(layer, "normalized_shape", ())]
        for width in (each for each in widths if type(each) is int and each > 0):
            yield from (_floats(length, width) for length in (SIZE, *sizes))
            yield from (_floats(width), _floats(width, SIZE, SIZE), _floats(SIZE, SIZE, width))
            yield _floats(width, SIZE)
        yield from (_floats(3, size, size) for size in sizes)
