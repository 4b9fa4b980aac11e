"""pyiqa 0.1.16."""

from unittest.mock import patch

from torch import nn

from benchmarks.models.recipe import Recipe, Zoo, floats, tokens
from benchmarks.models.stand_ins import load


def _custom_clip() -> nn.Module:
    cls = load("pyiqa.archs.maclip_arch.CustomCLIP")
    clip = load("pyiqa.archs.clip_model.CLIP")(8, 32, (1, 1, 1, 1), 2, None, 4, 8, 8, 2, 1)
    with patch(f"{cls.__module__}.load", return_value=clip):  # It would download the weights.
        return cls("RN50")


def _inference_model() -> nn.Module:
    return load("pyiqa.models.inference_model.InferenceModel")("cnniqa", pretrained=None)


ZOO = Zoo(
    "pyiqa-0.1.16",
    {
        "CustomCLIP": Recipe(_custom_clip, lambda: (floats(3, 64, 64), tokens(4))),
        "InferenceModel": Recipe(_inference_model, lambda: (floats(3, 8, 8),)),
    },
)
