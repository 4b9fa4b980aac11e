"""The library table is true of the installed torch."""

import inspect
import pkgutil
import warnings

import pytest
import torch
from torch import nn

from dpfix.analysis.model import library
from dpfix.analysis.model.library import Made, Rank
from dpfix.analysis.model.vocabulary import How, Kind

OWNERS = {"Tensor": "torch.Tensor", "Module": "torch.nn.Module"}
OWNERS |= {name: f"builtins.{name}" for name in ("list", "dict", "str")}
INDEX = torch.zeros(2, 2).long()
SIGNATURES = [each for each in library.SIGNATURES.values() if each.owner != "einops"]


def resolve(signature):
    owner = OWNERS.get(signature.owner, signature.owner)
    if signature.last == "DistributedDataParallel":
        owner += ".parallel"
    return getattr(pkgutil.resolve_name(owner), signature.last)


def results(signature):
    """The first argument, its values before, and the result, for each simple call that works."""
    for rest in (
        [],
        [0],
        [0, 1],
        [torch.rand(2, 2)],
        [torch.rand(2, 2)] * 2,
        [(2, 2)],
        [0, INDEX],
        [0, INDEX[0]],
    ):
        if 0 < signature.in_place <= len(rest):
            assert [*inspect.signature(resolve(signature)).parameters][
                signature.in_place
            ] == "inplace"
            continue
        first = torch.rand(2, 2)
        before = first.clone()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                result = resolve(signature)(first, *rest)
            except Exception:  # These arguments do not suit it.
                continue
        yield first, before, rest, result


def test_every_name_exists():
    for signature in SIGNATURES:
        assert callable(resolve(signature)), signature.name


def test_tensor_functions_do_what_the_table_says():
    tried = set()
    for each in SIGNATURES:
        is_about_tensors = each.tensors or each.owner in ("Tensor", "torch.nn.init")
        for first, before, rest, result in results(each) if is_about_tensors else ():
            tried.add(each.name)
            given = [first, *rest]
            assert torch.is_tensor(given[each.index]), each.name
            assert all(map(torch.is_tensor, given[: each.tensors])), each.name
            if each.gives is Kind.TENSOR and each.name != "Tensor.type":  # Bare, it gives a name.
                assert torch.is_tensor(result), each.name
                is_shared = (
                    result.untyped_storage().data_ptr() == first.untyped_storage().data_ptr()
                )
                assert not is_shared or each.made in (Made.VIEW, Made.FIRST), each.name
                assert each.rank is not Rank.SAME or result.dim() == 2, each.name
                assert each.rank is not Rank.REDUCED or rest or result.dim() == 0, each.name
            elif each.gives is Kind.TUPLE:
                assert all(map(torch.is_tensor, result)), each.name
            elif each.gives is Kind.CONSTANT:
                assert not torch.is_tensor(result), each.name
            assert each.first in (How.MUTATE, How.INITIALISE) or torch.equal(first, before), (
                each.name
            )
    assert len(tried) > 250


@pytest.mark.parametrize("name", library.LAYERS)
def test_a_layer_has_the_weights_that_the_table_says(name):
    layer, cls = library.LAYERS[name], resolve(library.SIGNATURES[name])
    parameters = list(inspect.signature(cls.__init__).parameters.values())[1:]
    for option in layer.options:
        assert parameters[option.position].name == option.name
        assert bool(parameters[option.position].default) is option.default
    required = [p for p in parameters if p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD]
    stand_ins = {
        "encoder_layer": nn.TransformerEncoderLayer,
        "decoder_layer": nn.TransformerDecoderLayer,
    }
    given = [
        stand_ins[p.name](2, 2) if p.name in stand_ins else (2,) if "flattened" in p.name else 2
        for p in required
    ]
    with warnings.catch_warnings(), torch.device("meta"):
        warnings.simplefilter("ignore")
        made = cls(*given or ([2, 2] if issubclass(cls, nn.RNNBase) else []))
    assert bool(made.state_dict()) is (layer.has_weights or any(o.default for o in layer.options))


def test_the_names_that_a_module_has():
    assert {name for name in dir(nn.Module()) if name[0] != "_"} == library.MODULE_ATTRIBUTES
    assert {n for n in dir(nn.ModuleDict()) if n[0] != "_"} == library.MODULE_DICT_ATTRIBUTES
