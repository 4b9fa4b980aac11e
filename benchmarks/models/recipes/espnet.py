"""espnet 0.10.6."""

from argparse import Namespace
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor, nn

from benchmarks.models.recipe import Recipe, Zoo, floats, lengths, ones, tokens
from benchmarks.models.stand_ins import load
from benchmarks.models.wrappers import Calling, Scaled, each_sample

_BACKEND = "espnet.nets.pytorch_backend"
_SIZES = {
    "adim": 8,
    "aheads": 2,
    "dlayers": 1,
    "dunits": 8,
    "elayers": 1,
    "eunits": 8,
    "postnet_layers": 0,
}
_PRENETS = {"dprenet_units": 8, "eprenet_conv_layers": 0, "use_guided_attn_loss": False}


def _espnet1(path: str, inputs: int, **options: Any) -> Callable[[], nn.Module]:
    def build() -> nn.Module:
        model = load(f"{_BACKEND}.{path}")(inputs, 4, Namespace(**_SIZES, **options))
        model.reporter = SimpleNamespace(report=lambda values: None)  # Chainer's.
        return model

    return build


def _espnet2(path: str, **options: Any) -> Callable[[], nn.Module]:
    return lambda: load(f"espnet2.tts.{path}")(8, 4, **_SIZES, **options)


def _language_model() -> nn.Module:
    return load(f"{_BACKEND}.lm.default.RNNLM")(8, 1, 8)


def _beam_search(path: str, **options: Any) -> Callable[[], nn.Module]:
    def build() -> nn.Module:
        scorer = load(f"{_BACKEND}.lm.{path}")(
            8, Namespace(layer=1, unit=8, dropout_rate=0.0, **options)
        )
        cls = load("espnet.nets.beam_search.BeamSearch")
        return Calling(cls({"lm": scorer}, {"lm": 1.0}, 2, 8, 7, 7), _best_scores)

    return build


def _best_scores(search: nn.Module, utterances: Tensor) -> Tensor:
    return torch.stack([search(utterance)[0].score for utterance in utterances])


def _moving_its_input() -> nn.Module:
    to_device = load(f"{_BACKEND}.nets_utils.to_device")
    return Calling(nn.Linear(8, 8), lambda layer, rows: layer(to_device(layer, rows)))


def _loss(name: str) -> Callable[[], nn.Module]:
    return lambda: Scaled(Calling(load(f"espnet2.gan_tts.hifigan.loss.{name}")(), each_sample))


def _speech(frames: int = 6) -> tuple[Tensor, ...]:
    return tokens(3), lengths(3), floats(frames, 4), lengths(frames)


def _per_token(values: Tensor) -> tuple[Tensor, Tensor]:
    """espnet2 counts the end of the sentence as a token."""
    return values, lengths(4)


def _durations() -> tuple[Tensor, ...]:
    return *_speech(8), *_per_token(2 * ones(4).long())


ZOO = Zoo(
    "espnet-0.10.6",
    {
        "to_device": Recipe(_moving_its_input, lambda: (floats(8),)),
        "BeamSearch over SequentialRNNLM": Recipe(
            _beam_search("seq_rnn.SequentialRNNLM", type="lstm"), lambda: (floats(3, 8),)
        ),
        "BeamSearch over TransformerLM": Recipe(
            _beam_search(
                "transformer.TransformerLM", att_unit=8, embed_unit=8, head=2, pos_enc="none"
            ),
            lambda: (floats(3, 8),),
        ),
        "RNNLM": Recipe(_language_model, lambda: (None, tokens())),
        "FastSpeech": Recipe(
            _espnet1("e2e_tts_fastspeech.FeedForwardTransformer", 8, duration_predictor_chans=8),
            lambda: (*_speech(), None, 2 * ones(3, 1).long()),
        ),
        "Transformer TTS": Recipe(
            _espnet1("e2e_tts_transformer.Transformer", 8, **_PRENETS),
            lambda: (*_speech()[:3], floats(6), lengths(6)),
        ),
        "Transformer VC": Recipe(
            _espnet1(
                "e2e_vc_transformer.Transformer", 4, transformer_input_layer="linear", **_PRENETS
            ),
            lambda: (floats(3, 4), lengths(3), floats(6, 4), floats(6), lengths(6)),
        ),
        "espnet2 FastSpeech": Recipe(
            _espnet2("fastspeech.fastspeech.FastSpeech", duration_predictor_chans=8), _durations
        ),
        "espnet2 FastSpeech2": Recipe(
            _espnet2(
                "fastspeech2.fastspeech2.FastSpeech2",
                duration_predictor_chans=8,
                energy_predictor_chans=8,
                pitch_predictor_chans=8,
            ),
            lambda: (*_durations(), *_per_token(floats(4, 1)), *_per_token(floats(4, 1))),
        ),
        "espnet2 Transformer TTS": Recipe(
            _espnet2("transformer.transformer.Transformer", **_PRENETS), _speech
        ),
        "GeneratorAdversarialLoss": Recipe(_loss("GeneratorAdversarialLoss"), lambda: (floats(8),)),
        "DiscriminatorAdversarialLoss": Recipe(
            _loss("DiscriminatorAdversarialLoss"), lambda: (floats(8), floats(8))
        ),
    },
)
