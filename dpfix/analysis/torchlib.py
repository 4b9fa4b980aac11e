"""What the analysis knows about PyTorch's own names."""

import re


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


MODULE_CONTAINERS = words("ModuleList ModuleDict Sequential ParameterList ParameterDict")

MODULE_METHODS = words("""
    T_destination add_module apply bfloat16 buffers call_super_init children compile cpu cuda
    double dump_patches eval extra_repr float forward get_buffer get_extra_state get_parameter
    get_submodule half ipu load_state_dict modules mtia named_buffers named_children named_modules
    named_parameters parameters requires_grad_ set_extra_state set_submodule share_memory
    state_dict to to_empty train training type xpu zero_grad
""")
MODULE_ATTRIBUTES = MODULE_METHODS | words(
    "clear items keys pop update values copy get setdefault fromkeys popitem"
)
"""Names that a `ModuleDict` or `ParameterDict` refuses as keys."""

RETURNS_THE_MODULE = words(
    "to cuda cpu half float double bfloat16 type eval train requires_grad_ apply share_memory"
)
YIELDS_MODULES = words("children modules named_children named_modules")
YIELDS_PARAMETERS = words("parameters named_parameters")
REGISTERS_HOOK = words("register_forward_hook register_forward_pre_hook")
REGISTERS = words("add_module register_module register_parameter register_buffer setattr")

READS_ONLY_SHAPE = words("len isinstance range print int float bool hasattr is_tensor")
CASTS = words("float double half bfloat16 long int bool")
MOVES = words("to cuda type_as type")
NOT_TENSOR_RESULTS = words("""
    size shape dim ndim ndimension numel nelement item tolist numpy dtype is_cuda requires_grad
    is_floating_point element_size stride data_ptr device get_device
""")
"""Attributes and methods of a tensor that give something other than a tensor."""

TENSOR_VIEWS = words("data grad T mT real imag")
TENSOR_ATTRIBUTES = NOT_TENSOR_RESULTS | TENSOR_VIEWS

_NOT_TENSOR_FUNCTIONS = re.compile(
    r"(is|get|set|use|are)_\w+|\w*(_grad|_enabled|seed)|device|[fi]info|load|save|compile|numel"
    r"|autocast|inference_mode|promote_types|result_type|vmap|equal|allclose|typename"
)
_TENSOR_MODULES = (
    "torch",
    "torch.nn.functional",
    "torch.fft",
    "torch.linalg",
    "torch.special",
    "torch.sparse",
)
_LAYER_WITH_WEIGHT = re.compile(r"torch\.nn\.(Linear|Embedding|Conv(Transpose)?[123]d)")
_WEIGHTLESS = re.compile(
    r"torch\.nn\.(\w*(Loss|Dropout|Pool|Unpool|Pad|Shuffle|Unshuffle|[Ff]latten|[Ff]old)(\dd)?"
    r"|(?!PReLU)\w*LU6?|Soft\w+|Log\w+|Hard\w+|Tanh\w*|Sigmoid|Mish|Identity|Upsampl\w+|Threshold"
    r"|CosineSimilarity|PairwiseDistance|LocalResponseNorm)"
)


def nn_name(dotted: str) -> str:
    """The `Linear` of `torch.nn.Linear`; empty for a name from elsewhere."""
    return dotted[9:] if dotted.startswith("torch.nn.") else ""


def is_module_class(dotted: str) -> bool:
    last = dotted.rpartition(".")[2].lstrip("_")
    if not last[:1].isupper() or last.endswith(("Parameter", "Buffer", "Sequence")):
        return False
    return dotted.startswith(("torch.nn.", "torch.ao.nn.")) or (
        dotted.startswith("torch.") and last.endswith(("Module", "Stub"))
    )


def makes_tensor(dotted: str) -> bool:
    module, _, last = dotted.rpartition(".")
    if last.endswith("Tensor"):
        return module in ("torch", "torch.cuda", "torch.sparse")
    return (
        module in _TENSOR_MODULES
        and last[:1].islower()
        and not _NOT_TENSOR_FUNCTIONS.fullmatch(last)
    )


def always_has_weight(dotted: str) -> bool:
    """Whether a layer's first parameter is `weight`, and its input a tensor on that device."""
    return bool(_LAYER_WITH_WEIGHT.fullmatch(dotted))


def is_weightless(dotted: str) -> bool:
    return bool(_WEIGHTLESS.fullmatch(dotted))
