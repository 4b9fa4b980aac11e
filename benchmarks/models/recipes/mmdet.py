"""mmdet 2.28.2, with stand-ins for the few parts of mmcv that these models use."""

from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor, nn

from benchmarks.models.recipe import BATCH, Recipe, Zoo, floats
from benchmarks.models.stand_ins import load, provide, skip_init

_PACKAGES = ("models", "models.backbones", "models.roi_heads", "models.roi_heads.roi_extractors")


class _Base(nn.Module):
    def __init__(self, init_cfg: object = None) -> None:
        super().__init__()


class _Attention(nn.Module):
    def __init__(self, width: int, heads: int, *dropouts: float, **options: Any) -> None:
        super().__init__()
        self.attn = nn.MultiheadAttention(width, heads)
        self.proj_drop = self.dropout_layer = nn.Identity()


class _RoiLayer(nn.Conv2d):
    """It has weights, as deformable pooling does, and takes a box for its whole image."""

    output_size = (2, 2)

    def __init__(self, spatial_scale: float) -> None:
        super().__init__(4, 4, 1)

    def forward(self, features: Tensor, boxes: Tensor) -> Tensor:
        return super().forward(features[boxes[:, 0].long()])


def _load(path: str) -> Any:
    # An mmcv old enough for `legacy_forward`, which mmdet's own `__init__.py` would refuse.
    vars(skip_init("mmdet")).update(mmcv_version="1.3.16", digit_version=str)
    for package in _PACKAGES:
        skip_init(f"mmdet.{package}")
    registry = SimpleNamespace(register_module=lambda: lambda cls: cls)
    provide("mmdet.models.builder", BACKBONES=registry, ROI_EXTRACTORS=registry)
    provide("mmdet.models.utils")
    provide("mmdet.utils")
    provide("mmcv", ops=SimpleNamespace(RoiLayer=_RoiLayer))
    provide("mmcv.runner", BaseModule=_Base)
    provide("mmcv.cnn.bricks.transformer", MultiheadAttention=_Attention)
    return load(f"mmdet.models.{path}")


def _roi_extractor() -> nn.Module:
    cls = _load("roi_heads.roi_extractors.single_level_roi_extractor.SingleRoIExtractor")
    return cls({"type": "RoiLayer"}, 4, [4, 8])


def _small_boxes() -> tuple[list[Tensor], Tensor]:
    """No box is on the second level, which is when the extractor sums its parameters."""
    return [floats(4, 2, 2), floats(4, 2, 2)], torch.tensor([[0.0, 0, 0, 8, 8]] * BATCH)


ZOO = Zoo(
    "mmdet-2.28.2",
    {
        "SingleRoIExtractor": Recipe(_roi_extractor, _small_boxes),
        "SpatialReductionAttention, legacy": Recipe(
            lambda: _load("backbones.pvt.SpatialReductionAttention")(8, 2),
            lambda: (floats(4, 8), (2, 2)),
        ),
    },
)
