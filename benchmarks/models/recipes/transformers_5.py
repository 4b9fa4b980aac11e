"""transformers 5.27.1. It asks which packages are installed, so it gets no stand-ins."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from benchmarks.models.recipe import BATCH, Recipe, Zoo, floats, ones, tokens
from benchmarks.models.stand_ins import load
from benchmarks.models.wrappers import Calling, Scaled

_BERT = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2, "num_hidden_layers": 1}
# Their group norms have 32 groups.
_SEGMENTER = {
    "decoder_layers": 2,
    "dim_feedforward": 8,
    "encoder_feedforward_dim": 8,
    "encoder_layers": 1,
    "hidden_dim": 32,
    "num_attention_heads": 2,
    "num_queries": 3,
}


def _config(name: str, **options: Any) -> Any:
    return load(f"transformers.{name}Config")(**options)


def _model(name: str, **options: Any) -> nn.Module:
    cls = load(f"transformers.{name}")
    return cls(cls.config_class(**options))


def _backbone() -> Any:
    stages = ["stage1", "stage2", "stage3", "stage4"]
    return _config(
        "Swin", depths=[1] * 4, embed_dim=8, num_heads=[1] * 4, window_size=2, out_features=stages
    )


def _maskformer() -> nn.Module:
    decoder = _config(
        "Detr",
        d_model=32,
        decoder_ffn_dim=8,
        decoder_layers=1,
        num_queries=3,
        backbone_config=_backbone(),
    )
    return _model(
        "MaskFormerForInstanceSegmentation",
        backbone_config=_backbone(),
        decoder_config=decoder,
        fpn_feature_size=32,
        mask_feature_size=32,
    )


def _mask2former() -> nn.Module:
    return _model(
        "Mask2FormerForUniversalSegmentation",
        backbone_config=_backbone(),
        feature_size=32,
        mask_feature_size=32,
        **_SEGMENTER,
    )


def _oneformer() -> nn.Module:
    sizes = {"conv_dim": 32, "mask_dim": 32, "task_seq_len": 4, "text_encoder_width": 32}
    return _model("OneFormerModel", backbone_config=_backbone(), **sizes, **_SEGMENTER)


def _upernet() -> nn.Module:
    return _model(
        "UperNetForSemanticSegmentation",
        backbone_config=_backbone(),
        hidden_size=8,
        use_auxiliary_head=False,
    )


def _fnet() -> nn.Module:
    return _model(
        "FNetModel",
        hidden_size=8,
        intermediate_size=8,
        num_hidden_layers=1,
        tpu_short_seq_length=8,
        use_tpu_fourier_optimizations=True,
        vocab_size=16,
    )


def _trocr() -> nn.Module:
    return _model(
        "TrOCRForCausalLM",
        d_model=8,
        decoder_attention_heads=2,
        decoder_ffn_dim=8,
        decoder_layers=1,
        use_cache=False,
        use_learned_position_embeddings=False,
        vocab_size=16,
    )


def _esmfold() -> nn.Module:
    structure = {"num_blocks": 1, "pairwise_dim": 8, "resnet_dim": 8, "sequence_dim": 8}
    trunk = {
        "max_recycles": 1,
        "num_blocks": 1,
        "pairwise_head_width": 4,
        "pairwise_state_dim": 8,
        "sequence_head_width": 4,
        "sequence_state_dim": 8,
        "structure_module": structure,
    }
    return _model(
        "EsmForProteinFolding",
        esmfold_config={"fp16_esm": False, "trunk": trunk},
        is_folding_model=True,
        pad_token_id=1,
        vocab_size=33,
        **_BERT,
    )


def _called_esmfold() -> nn.Module:
    """Its first call installs hooks, which replicas would each add to the dict that they share."""
    model = _esmfold()
    model(tokens(4))
    return model


def _hunyuan() -> nn.Module:
    vision = {"max_image_size": 8, "patch_size": 2, "text_hidden_size": 8, **_BERT}
    text = {"head_dim": 4, "vocab_size": 16, **_BERT}
    return Calling(
        _model("HunYuanVLModel", text_config=text, vision_config=vision), _image_features
    )


def _image_features(model: nn.Module, patches: Tensor, grids: Tensor) -> Tensor:
    return torch.stack(model.get_image_features(patches.flatten(0, 1), grids).pooler_output)


def _after(patch: str, *args: Any) -> Callable[[], nn.Module]:
    """A layer whose `forward` an exporter has replaced and put back."""

    def build() -> nn.Module:
        model = nn.Linear(8, 8)
        with load(f"transformers.exporters.{patch}")(model, *args):
            return model

    return build


def _watched_for_overflow() -> nn.Module:
    model = nn.Sequential(nn.Linear(8, 8))
    load("transformers.debug_utils.DebugUnderflowOverflow")(model)
    return model


def _after_layer(activation: str) -> Callable[[], nn.Module]:
    return lambda: nn.Sequential(
        nn.Linear(8, 8), load(f"transformers.activations.{activation}")(True)
    )


def _part(path: str, *args: Any) -> nn.Module:
    family, name = path.split(".")
    return load(f"transformers.models.{family}.modeling_{family}.{name}")(*args)


def _images() -> tuple[Tensor]:
    return (floats(3, 64, 64),)


def _rows() -> tuple[Tensor]:
    return (floats(8),)


def _text() -> dict[str, Tensor]:
    return {"input_ids": tokens(8), "attention_mask": ones(8)}


ZOO = Zoo(
    "transformers-5.27.1",
    {
        "BERT": Recipe(lambda: _model("BertModel", vocab_size=16, **_BERT), _text),
        "ESMFold": Recipe(_esmfold, lambda: (tokens(4),)),
        "ESMFold, called once before": Recipe(_called_esmfold, lambda: (tokens(4),)),
        "FNet, TPU Fourier transform": Recipe(_fnet, lambda: (tokens(8),)),
        "HunYuanVL, image features": Recipe(
            _hunyuan, lambda: (floats(4, 12), torch.tensor([[1, 2, 2]] * BATCH))
        ),
        "Mask2Former": Recipe(_mask2former, _images),
        "MaskFormer": Recipe(_maskformer, _images),
        "OneFormer": Recipe(_oneformer, lambda: (*_images(), tokens(4))),
        "OneFormer's pixel decoder": Recipe(
            lambda: _oneformer().pixel_level_module.decoder,
            lambda: ([floats(8 << level, 16 >> level, 16 >> level) for level in range(4)],),
        ),
        "OpenAI GPT": Recipe(
            lambda: _model("OpenAIGPTModel", n_embd=8, n_head=2, n_layer=1, vocab_size=16), _text
        ),
        "TrOCR": Recipe(_trocr, _text),
        "TrOCR's sinusoidal embedding": Recipe(
            lambda: Scaled(_part("trocr.TrOCRSinusoidalPositionalEmbedding", 16, 8, 1)),
            lambda: (tokens(8),),
        ),
        "UperNet": Recipe(_upernet, _images),
        "GELUActivation, in Python": Recipe(_after_layer("GELUActivation"), _rows),
        "GELUTanh, in Python": Recipe(_after_layer("GELUTanh"), _rows),
        "a layer after patch_forward_signature": Recipe(
            _after("exporter_dynamo.patch_forward_signature", {}), _rows
        ),
        "a layer after patch_model_outputs": Recipe(_after("utils.patch_model_outputs"), _rows),
        "a layer after _capture_forward": Recipe(_after("utils._capture_forward"), _rows),
        "a layer under DebugUnderflowOverflow": Recipe(_watched_for_overflow, _rows),
    },
    uses_stand_ins=False,
)
