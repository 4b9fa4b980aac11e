"""transformers 2.9.0, most of whose models look at `next(self.parameters())`."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import torch
from torch import nn

from benchmarks.models.recipe import Recipe, Zoo, floats, ones, tokens
from benchmarks.models.stand_ins import load, skip_init

_BERT = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2, "num_hidden_layers": 2}
_GPT = {"n_ctx": 8, "n_embd": 8, "n_head": 2, "n_layer": 2, "n_positions": 8}
_XL = {"d_head": 4, "d_inner": 8, "d_model": 8, "n_head": 2, "n_layer": 2}


def _load(path: str) -> Any:
    skip_init("transformers").__version__ = "2.9.0"
    return load(f"transformers.{path}")


def _model(path: str, **options: Any) -> Callable[[], nn.Module]:
    def build() -> nn.Module:
        cls = _load(f"modeling_{path}")
        return cls(cls.config_class(vocab_size=16, **options))

    return build


def _head(name: str) -> Callable[[], nn.Module]:
    config = SimpleNamespace(hidden_size=8, layer_norm_eps=1e-12, start_n_top=2, end_n_top=2)
    return lambda: _load(f"modeling_utils.{name}")(config)


def _reformer() -> nn.Module:
    # It asks the GPU's generator for a seed, and the simulation has no such generator.
    torch.cuda.default_generators = (SimpleNamespace(seed=lambda: 0),) * 2
    return _model(
        "reformer.ReformerModel",
        attention_head_size=4,
        attn_layers=["local", "local"],
        axial_pos_embds=False,
        feed_forward_size=8,
        hidden_dropout_prob=0.0,
        hidden_size=8,
        local_attention_probs_dropout_prob=0.0,
        local_attn_chunk_length=4,
        max_position_embeddings=8,
    )()


def _transformer_xl() -> nn.Module:
    options = {"cutoffs": [4, 8], "d_embed": 8, "div_val": 2, "mem_len": 4, "tgt_len": 8}
    return _model("transfo_xl.TransfoXLModel", **_XL, **options)()


def _text() -> dict[str, Any]:
    return {"input_ids": tokens(8), "attention_mask": ones(8)}


def _text_pair() -> dict[str, Any]:
    return {**_text(), "decoder_input_ids": tokens(8), "use_cache": False}


ZOO = Zoo(
    "transformers-2.9.0",
    {
        "ALBERT": Recipe(_model("albert.AlbertModel", embedding_size=8, **_BERT), _text),
        "BERT": Recipe(_model("bert.BertModel", **_BERT), _text),
        "CTRL": Recipe(_model("ctrl.CTRLModel", dff=8, **_GPT), _text),
        "ELECTRA": Recipe(_model("electra.ElectraModel", embedding_size=8, **_BERT), _text),
        "GPT-2": Recipe(_model("gpt2.GPT2Model", **_GPT), _text),
        "OpenAI GPT": Recipe(_model("openai.OpenAIGPTModel", **_GPT), _text),
        "Reformer": Recipe(_reformer, lambda: (tokens(8),)),
        "RoBERTa": Recipe(_model("roberta.RobertaModel", **_BERT), _text),
        "T5": Recipe(
            _model("t5.T5Model", d_ff=8, d_kv=4, d_model=8, num_heads=2, num_layers=2), _text_pair
        ),
        "Transformer-XL": Recipe(_transformer_xl, lambda: (tokens(8),)),
        "XLNet": Recipe(_model("xlnet.XLNetModel", **_XL), _text),
        "XLNet, causal": Recipe(
            _model("xlnet.XLNetModel", attn_type="uni", **_XL), lambda: (tokens(8),)
        ),
        "PoolerStartLogits": Recipe(_head("PoolerStartLogits"), lambda: (floats(5, 8), floats(5))),
        "PoolerEndLogits": Recipe(
            _head("PoolerEndLogits"), lambda: (floats(5, 8), None, tokens(), floats(5))
        ),
        "SQuADHead": Recipe(
            _head("SQuADHead"), lambda: {"hidden_states": floats(5, 8), "p_mask": floats(5) / 1e30}
        ),
    },
)
