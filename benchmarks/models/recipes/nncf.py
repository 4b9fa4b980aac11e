"""nncf 2.4.0."""

import logging
from typing import Any
from unittest.mock import patch

from torch import nn

from benchmarks.models.recipe import Recipe, Zoo, floats
from benchmarks.models.stand_ins import load, provide, skip_init


class _Compressed(nn.Linear):
    """What the exporter needs of an `NNCFNetwork`."""

    def __init__(self) -> None:
        super().__init__(8, 8)
        self.input_infos = [load("nncf.torch.dynamic_graph.graph_tracer.ModelInputInfo")([1, 8])]

    def disable_dynamic_graph_building(self) -> None:
        pass

    def enable_dynamic_graph_building(self) -> None:
        pass


def _load(path: str) -> Any:
    """Its `__init__.py` files would wrap torch's operators, and set up telemetry."""
    vars(skip_init("nncf")).update(NNCFConfig=dict, nncf_logger=logging.getLogger("nncf"))
    skip_init("nncf.torch")
    provide("nncf.telemetry")
    return load(f"nncf.torch.{path}")


def _exported() -> nn.Module:
    cls = _load("exporter.PTExporter")
    model = _Compressed()
    with patch.object(cls, "_torch_export_call"):  # ONNX is not installed.
        cls(model, output_names=["output"]).export_model("unwritten.onnx")
    return model


ZOO = Zoo(
    "nncf-2.4.0",
    {
        "NNCF_RNN": Recipe(
            lambda: _load("layers.NNCF_RNN")("LSTM", 4, 4, batch_first=True),
            lambda: (floats(3, 4),),
        ),
        "a layer after PTExporter": Recipe(_exported, lambda: (floats(8),)),
    },
)
