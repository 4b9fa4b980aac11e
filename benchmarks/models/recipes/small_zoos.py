"""The zoos of which a few models are taken, each built by one call of its constructor."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn

from benchmarks.models.recipe import BATCH, Recipe, Zoo, first_device, floats, lengths, tokens
from benchmarks.models.stand_ins import load, skip_init
from benchmarks.models.wrappers import Calling, Scaled, batch_outputs, each_sample


def _new(path: str, *args: Any, **kwargs: Any) -> Callable[[], nn.Module]:
    return lambda: load(path)(*args, **kwargs)


def _on_device(path: str, *args: Any, **kwargs: Any) -> Callable[[], nn.Module]:
    """For a constructor that is told where the model will be."""
    return lambda: load(path)(*args, device=first_device(), **kwargs)


def _scaled(path: str, *args: Any) -> Callable[[], nn.Module]:
    return lambda: Scaled(load(path)(*args))


def _compose_encoder() -> nn.Module:
    for package in ("allennlp", "allennlp.modules", "allennlp.modules.seq2seq_encoders"):
        skip_init(package)
    layers = load("allennlp.modules.feedforward.FeedForward")
    encoder = load("allennlp.modules.seq2seq_encoders.feedforward_encoder.FeedForwardEncoder")
    encoders = [encoder(layers(8, 1, 8, nn.Tanh())) for _ in range(2)]
    return load("allennlp.modules.seq2seq_encoders.compose_encoder.ComposeEncoder")(encoders)


def _critic() -> nn.Module:
    features = load("tianshou.utils.net.common.Net")(4, hidden_sizes=[8], device=None)
    return load("tianshou.utils.net.continuous.Critic")(features, device=first_device())


def _tversky_loss() -> nn.Module:
    return Scaled(Calling(load("pywick.losses.TverskyLoss")(alpha=0.5, beta=0.5), each_sample))


def _esp_net() -> nn.Module:
    cls = load("pywick.models.segmentation.testnets.esp_net.ESPNet")
    return Calling(cls(20, 1, 1), batch_outputs)


def _sequences(count: int) -> tuple[torch.Tensor, ...]:
    return tuple(floats(5, 8) for _ in range(count))


ZOOS = (
    Zoo("allennlp-2.10.1", {"ComposeEncoder": Recipe(_compose_encoder, lambda: _sequences(1))}),
    Zoo(
        "kornia-0.5.11",
        {
            "MKDDescriptor": Recipe(
                _new("kornia.feature.mkd.MKDDescriptor", patch_size=8, whitening=None),
                lambda: (floats(1, 8, 8),),
            ),
        },
    ),
    Zoo(
        "DI-engine-0.5.3",
        {
            "PCTransformer": Recipe(
                _new(
                    "ding.model.template.procedure_cloning.PCTransformer", 8, 8, 2, 0.0, 5, 2, 8, 2
                ),
                lambda: _sequences(1),
            ),
            "ScoreNet": Recipe(
                _on_device("ding.model.template.qgpo.ScoreNet", input_dim=8, output_dim=4),
                lambda: (floats(4), floats(), floats(4)),
            ),
        },
    ),
    Zoo(
        "fightingcv-attention-1.0.0",
        {
            "AFT_FULL": Recipe(
                _new("fightingcv_attention.attention.AFT.AFT_FULL", 8, n=5, simple=True),
                lambda: _sequences(1),
            ),
            "CrissCrossAttention": Recipe(
                _new("fightingcv_attention.attention.CrissCrossAttention.CrissCrossAttention", 16),
                lambda: (floats(16, 16, 16),),
            ),
            "MlpMixer": Recipe(
                _new("fightingcv_attention.mlp.mlp_mixer.MlpMixer", 3, 2, 4, 8, 8, 4, 8),
                lambda: (floats(3, 8, 8),),
            ),
        },
    ),
    Zoo(
        "funasr-1.4.16",
        {
            "LegacyRelPositionMultiHeadedAttention": Recipe(
                _new(
                    "funasr.models.transformer.attention.LegacyRelPositionMultiHeadedAttention",
                    n_head=2,
                    n_feat=8,
                    dropout_rate=0.0,
                    zero_triu=True,
                ),
                lambda: (*_sequences(4), None),
            ),
            "MakePadMask": Recipe(
                _scaled("funasr.utils.torch_function.MakePadMask", 8),
                lambda: (tokens(), None, -1, 4),
            ),
            "RelPositionMultiHeadedAttentionChunk": Recipe(
                _new(
                    "funasr.models.transformer.attention.RelPositionMultiHeadedAttentionChunk", 2, 8
                ),
                lambda: (*_sequences(3), floats(9, 8), torch.zeros(BATCH, 5, dtype=torch.bool)),
            ),
            "RNNTDecoder": Recipe(
                _new("funasr.models.transducer.rnnt_decoder.RNNTDecoder", 5, 8, 8),
                lambda: (tokens(3), lengths(3)),
            ),
        },
    ),
    Zoo(
        "imdlbenco-0.1.45",
        {
            "IMTFE": Recipe(
                _on_device("IMDLBenCo.model_zoo.span.mantranet.IMTFE"), lambda: (floats(3, 8, 8),)
            ),
            "SimpleFeaturePyramid": Recipe(
                _new(
                    "IMDLBenCo.model_zoo.iml_vit.windowed_attention_vit.SimpleFeaturePyramid",
                    (1, 8, 4, 4),
                    4,
                    (2.0, 1.0),
                    norm="LN",
                ),
                lambda: ({"last_feat": floats(8, 4, 4)},),
            ),
        },
    ),
    Zoo(
        "nflows-0.14",
        {
            "OneByOneConvolution": Recipe(
                _new("nflows.transforms.conv.OneByOneConvolution", 4, using_cache=True),
                lambda: (floats(4, 4, 4),),
            ),
            "Sigmoid": Recipe(
                _scaled("nflows.transforms.nonlinearities.Sigmoid"), lambda: (floats(4, 4, 4),)
            ),
        },
    ),
    Zoo(
        "pykan-0.2.8",
        {
            "MultKAN": Recipe(
                # It changes the list that it is given.
                lambda: load("kan.MultKAN.MultKAN")(
                    [3, 2, 1], auto_save=False, device=first_device()
                ),
                lambda: (floats(3),),
            ),
        },
    ),
    Zoo(
        "pywick-0.6.5",
        {
            "ESPNet": Recipe(_esp_net, lambda: (floats(3, 16, 16),)),
            "TverskyLoss": Recipe(_tversky_loss, lambda: (floats(1, 4, 256), floats(1, 4, 256))),
        },
    ),
    Zoo(
        "tianshou-0.4.11",
        {
            "Critic": Recipe(_critic, lambda: (floats(4).double(),)),
            "MLP": Recipe(
                _on_device("tianshou.utils.net.common.MLP", 4, 2, [8]),
                lambda: (floats(4).double(),),
            ),
            "Recurrent": Recipe(
                _on_device("tianshou.utils.net.common.Recurrent", 1, 4, 2, hidden_layer_size=8),
                lambda: (floats(3, 4).double(),),
            ),
            "RecurrentCritic": Recipe(
                _on_device(
                    "tianshou.utils.net.continuous.RecurrentCritic",
                    1,
                    (4,),
                    (2,),
                    hidden_layer_size=8,
                ),
                lambda: (floats(3, 4).double(), floats(2).double()),
            ),
        },
    ),
    Zoo(
        "torch-timeseries-0.2.5",
        {
            "RotaryEmbedding": Recipe(
                _scaled("torch_timeseries.nn.temporal_encoding.RotaryEmbedding", 4),
                lambda: (floats(4, 4, 4), floats(4, 4, 4)),
            ),
        },
    ),
)
