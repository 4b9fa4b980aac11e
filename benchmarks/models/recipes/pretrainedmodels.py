"""pretrainedmodels 0.7.4, which gives torchvision's models new methods, instance by instance."""

from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import torch
from torch import nn

from benchmarks.models.recipe import Recipe, Zoo, floats
from benchmarks.models.stand_ins import load, provide, skip_init


def _load(name: str) -> Any:
    provide("torchvision.ops._register_onnx_ops")  # Written for another version of torch.
    skip_init("pretrainedmodels")
    skip_init("pretrainedmodels.models")
    return load(f"pretrainedmodels.models.torchvision_models.{name}")


def _whole(name: str) -> Callable[[], nn.Module]:
    return lambda: _load(name)(pretrained=None)


def _resnet() -> nn.Module:
    models = _load("models")
    return _load("modify_resnets")(models.ResNet(models.resnet.BasicBlock, [1, 1, 1, 1]))


def _densenet() -> nn.Module:
    model = _load("models").DenseNet(growth_rate=4, block_config=(1, 1), num_init_features=8)
    return _load("modify_densenets")(model)


def _narrow(name: str, wrapper: str, channels: int, side: int) -> Callable[[], nn.Module]:
    """With small layers in place of the hundreds of megabytes that these models have."""

    def build() -> nn.Module:
        constructor = getattr(_load("models"), name)
        with torch.device("meta"):
            model = constructor()
        model.features = nn.Sequential(nn.Conv2d(3, channels, 1), nn.AdaptiveAvgPool2d(side))
        width = channels * side * side
        for index, layer in enumerate(model.classifier):
            if isinstance(layer, nn.Linear):
                model.classifier[index], width = nn.Linear(width, 8), 8
        return _load(wrapper)(model)

    return build


def _inception() -> nn.Module:
    """Its wrapper builds the model too, so the small one has to come from torchvision."""
    models = _load("models")
    model = models.Inception3(num_classes=4, init_weights=False)
    width = 3
    for name, _ in list(model.named_children()):
        if name.startswith(("Conv2d", "Mixed")):
            setattr(model, name, nn.Sequential(nn.Conv2d(width, 4, 1), nn.BatchNorm2d(4)))
            width = 4
    model.AuxLogits, model.fc = nn.Conv2d(4, 4, 1), nn.Linear(4, 4)
    with patch.object(models, "inception_v3", return_value=model):
        return _load("inceptionv3")(pretrained=None)


ZOO = Zoo(
    "pretrainedmodels-0.7.4",
    {
        "AlexNet": Recipe(_narrow("alexnet", "modify_alexnet", 256, 6), lambda: (floats(3, 8, 8),)),
        "DenseNet": Recipe(_densenet, lambda: (floats(3, 56, 56),)),
        "Inception": Recipe(_inception, lambda: (floats(3, 35, 35),)),
        "ResNet": Recipe(_resnet, lambda: (floats(3, 64, 64),)),
        "SqueezeNet": Recipe(_whole("squeezenet1_1"), lambda: (floats(3, 32, 32),)),
        "VGG": Recipe(_narrow("vgg11", "modify_vggs", 4, 2), lambda: (floats(3, 8, 8),)),
    },
    imports=("torchvision-0.13.1",),
)
