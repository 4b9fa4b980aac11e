"""What libraries do, by qualified name: what a call gives, and what it does to its arguments.

Methods are listed under `Tensor`, `Module`, `list` and `dict`, and their receiver counts as their
first argument. The tests hold this table against the installed torch.
"""

import ast
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

from dpfix.analysis.model.vocabulary import How, Inside, Kind, Path
from dpfix.analysis.project import syntax


class Made(Enum):
    """What a result is made of."""

    NEW = auto()
    FIRST = auto()
    """It is the first argument itself."""
    VIEW = auto()
    """It has the first argument's values, and may share its memory."""
    COPY = auto()
    """It has the first argument's values in memory of its own."""
    ELEMENT = auto()
    """It is one element of the first argument."""
    ELEMENTS = auto()
    """It holds the elements of its arguments."""
    ROWS = auto()
    """It holds tuples, with an element of each argument."""
    NUMBERED = auto()
    """It holds pairs of a number or key and an element."""
    KEYS = auto()
    VALUES = auto()
    TENSORS = auto()
    """It is a tuple of tensors."""
    MAPPED = auto()
    """It holds what the first argument returns for the elements of the others."""


class Lands(Enum):
    """Which device a resulting tensor is on, unless `device=` says."""

    BESIDE = auto()
    HOST = auto()
    MOVED = auto()


class Rank(Enum):
    """How many dimensions a resulting tensor has."""

    OTHER = auto()
    SAME = auto()
    """As many as the operand with the most."""
    REDUCED = auto()
    """None, unless a dimension is given."""
    SIZED = auto()
    """One for each number in the size."""
    VECTOR = auto()


@dataclass(eq=False)  # Not frozen, with which making a `Call` takes four times as long.
class Signature:
    name: str
    gives: Kind
    made: Made = Made.NEW
    first: How = How.OPERAND
    rest: How = How.OPERAND
    tensors: int = 0
    """How many leading arguments must be tensors, and all on one device."""
    lands: Lands = Lands.BESIDE
    rank: Rank = Rank.OTHER
    index: int = 0
    """The position of an index that must be a tensor too, if it has one."""
    in_place: int = 0
    """The position of its `inplace` argument, if it has one."""
    parts: Kind | None = None
    """For a visit of a module, what it yields."""

    @property
    def last(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def owner(self) -> str:
        return self.name.rpartition(".")[0]

    @property
    def path_to_parts(self) -> Path:
        """Where the parts of a module are in what a visit gives."""
        return (Inside.ITEM, 1) if self.made is Made.NUMBERED else (Inside.ITEM,)


@dataclass(eq=False, kw_only=True)
class Call(Signature):
    """A signature at one call."""

    node: ast.Call
    operands: list[ast.expr]
    """The positional arguments, after the receiver if it is a method."""
    is_move: bool
    """Whether it names a device for its result, as `to(dtype)` does not."""

    def is_first(self, node: ast.AST) -> bool:
        return self.operands[:1] == [node]

    def role_of(self, node: ast.AST) -> How:
        """What it does with one of its arguments."""
        if how := KEYWORDS.get(syntax.keyword_name(node) or ""):
            return how
        if self.operands and not self.is_first(node):
            return self.rest
        if self.first in (How.OPERAND, How.MOVE):
            flags = self.node.args[self.in_place :] if self.in_place else []
            if flags or syntax.keyword(self.node, "inplace"):
                return How.MUTATE
            if self.name.startswith(("torch.", "Tensor.")):
                return How.MOVE if self.is_move else How.OPERAND
        return self.first

    @property
    def takes_device(self) -> bool:
        """Whether `device=` can be added to a call that makes a tensor on the host."""
        is_function = self.last.islower() and self.last not in ("from_numpy", "type")
        return is_function and not syntax.keyword(self.node, "generator")

    @property
    def is_fully_reduced(self) -> bool:
        given = len(self.operands) + len(self.node.keywords)
        return self.rank is Rank.REDUCED and given <= max(self.tensors, 1)


class Option(NamedTuple):
    name: str
    position: int
    default: bool


class Layer(NamedTuple):
    has_weights: bool = False
    """Whether it always has checkpoint keys."""
    options: tuple[Option, ...] = ()
    """The arguments of which any gives it some."""
    is_simple: bool = False
    """It takes a tensor, which must be beside its weights, and gives one."""
    is_container: bool = False


SIGNATURES: dict[str, Signature] = {}
LAYERS: dict[str, Layer] = {}
KEYWORDS = {"device": How.PLACE, "out": How.MUTATE, "lengths": How.TO_HOST, "key": How.CALL}
KEYWORDS |= dict.fromkeys(["dim", "groups", "stride", "padding", "dilation", "eps"], How.NUMBER)
"""Keyword arguments that have one meaning throughout torch and the builtins."""

_T, _F, _B = "torch Tensor", "torch.nn.functional", "builtins"
_Fields = dict[str, Any]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _add(owners: str, names: str, gives: Kind = Kind.TENSOR, **fields: Any) -> None:
    for name in (f"{owner}.{each}" for owner in owners.split() for each in names.split()):
        SIGNATURES[name] = Signature(name, gives, **fields)


def _layers(names: str, *options: Option, **fields: bool) -> None:
    for name in (each.replace("#", n) for each in names.split() for n in "123"):
        LAYERS[f"torch.nn.{name}"] = Layer(options=options, **fields)
        made = Made.ELEMENTS if fields.get("is_container") else Made.NEW
        given = How.REGISTER if fields.get("is_container") else How.ESCAPE
        _add("torch.nn", name, Kind.MODULE, made=made, first=given, rest=given)


# Making tensors
_SIZES: _Fields = {"first": How.ANY_DEVICE, "rest": How.ANY_DEVICE}
_add("torch", "zeros ones empty full rand randn", lands=Lands.HOST, rank=Rank.SIZED, **_SIZES)
_add(
    "torch",
    "arange linspace logspace randperm hann_window hamming_window",
    lands=Lands.HOST,
    rank=Rank.VECTOR,
    **_SIZES,
)
_add(
    "torch",
    """from_numpy eye randint Tensor FloatTensor DoubleTensor HalfTensor LongTensor IntTensor
    ByteTensor BoolTensor sparse_coo_tensor tril_indices triu_indices""",
    lands=Lands.HOST,
    **_SIZES,
)
_add("torch.cuda", "FloatTensor DoubleTensor LongTensor ByteTensor", lands=Lands.MOVED, **_SIZES)
_add("torch", "tensor", made=Made.COPY, lands=Lands.HOST)  # A tensor keeps its device.
_add("torch", "as_tensor", made=Made.VIEW, rank=Rank.SAME)
_add("torch.autograd", "Variable", made=Made.VIEW, tensors=1, rank=Rank.SAME)
_add("torch.nn", "Parameter", Kind.PARAMETER, first=How.WRAP, rank=Rank.SAME)
_add("torch.nn", "Buffer", Kind.BUFFER, first=How.WRAP, rank=Rank.SAME)
_LIKE: _Fields = {"tensors": 1, "rest": How.ANY_DEVICE}
_add("torch", "zeros_like ones_like empty_like full_like rand_like randn_like", **_LIKE)
_add("Tensor", "new new_zeros new_ones new_empty new_full new_tensor", **_LIKE)

# Computing with tensors
_add(
    _T,
    """abs neg exp log log2 log10 log1p sqrt rsqrt square sin cos tan tanh sigmoid relu erf floor
    ceil round sign reciprocal softmax log_softmax cumsum cumprod tril triu flip roll isnan isinf
    logical_not clamp clamp_min clamp_max argsort sinh cosh asin acos atan asinh acosh atanh expm1
    exp2 erfinv lgamma frac trunc""",
    tensors=1,
    rank=Rank.SAME,
)
_add(
    _T,
    "add sub mul div true_divide floor_divide pow fmod remainder eq ne lt le gt ge lerp",
    rank=Rank.SAME,
)
_add("Tensor", "masked_scatter", tensors=3)
_add(_T, "logaddexp logical_xor", tensors=2, rank=Rank.SAME)
_add("torch", "concat concatenate", tensors=1)
_add(_F, "pairwise_distance margin_ranking_loss scaled_dot_product_attention", tensors=2)
_add(_T, "maximum minimum atan2 logical_and logical_or masked_fill", tensors=2, rank=Rank.SAME)
_add(
    _T,
    "sum mean prod norm std var argmax argmin amax amin any all logsumexp",
    tensors=1,
    rank=Rank.REDUCED,
)
_add(_T, "matmul mm bmm mv dot outer cross kron masked_select", tensors=2)
_add(_T, "gather index_select", tensors=1, index=2)
_add(_T, "addmm baddbmm addcmul addcdiv", tensors=3)
_add(_T, "diag inverse scatter scatter_add index_add repeat_interleave", tensors=1)
_add("torch", "cat stack hstack vstack", tensors=1)
_add("torch", "polar complex cdist tensordot spmm conv1d conv2d conv3d", tensors=2)
_add("torch.sparse", "mm", tensors=2)
_add("torch", "einsum stft")
_add("torch.fft", "fft ifft rfft irfft fft2 ifft2 fftn", tensors=1)
_add("einops", "rearrange repeat reduce einsum", Kind.UNKNOWN)
_add(_T, "max min median where nonzero", Kind.UNKNOWN, rank=Rank.REDUCED)  # A tensor or a tuple.
_add(_T, "split chunk unbind sort topk", Kind.TUPLE, made=Made.TENSORS, **_LIKE)
_add(_T, "tensor_split", Kind.TUPLE, made=Made.TENSORS, tensors=1, rest=How.TO_HOST)
_add("torch", "meshgrid broadcast_tensors", Kind.TUPLE, made=Made.TENSORS)
_add(_F, "gelu softplus sigmoid tanh softmax log_softmax normalize", tensors=1, rank=Rank.SAME)
_add(_F, "relu silu", tensors=1, rank=Rank.SAME, in_place=1)
_add(_F, "leaky_relu elu", tensors=1, rank=Rank.SAME, in_place=2)
_add(_F, "dropout", made=Made.VIEW, tensors=1, rank=Rank.SAME, in_place=3)
_add(
    _F,
    """pad interpolate one_hot unfold fold avg_pool1d avg_pool2d adaptive_avg_pool2d pixel_shuffle
    gumbel_softmax""",
    **_LIKE,
)
_add(_F, "ctc_loss", **_LIKE)
_add(_F, "layer_norm group_norm instance_norm batch_norm", tensors=1)
_add(
    _F,
    """linear conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d embedding
    grid_sample cosine_similarity""",
    tensors=2,
)
_add(
    _F,
    """cross_entropy nll_loss mse_loss l1_loss smooth_l1_loss kl_div binary_cross_entropy
    binary_cross_entropy_with_logits""",
    tensors=2,
    rank=Rank.REDUCED,
)
_add(_T, "reshape permute transpose t unsqueeze squeeze flatten narrow", made=Made.VIEW, **_LIKE)
_add("Tensor", "view view_as reshape_as expand expand_as unfold", made=Made.VIEW, **_LIKE)
_add(
    "Tensor",
    "contiguous detach float double half bfloat16 long int bool byte",
    made=Made.VIEW,
    rank=Rank.SAME,
    **_LIKE,
)
_add(_T, "clone", made=Made.COPY, rank=Rank.SAME, **_LIKE)
_add("Tensor", "repeat", made=Made.COPY, **_LIKE)

# Moving, reading and changing tensors
_MOVES: _Fields = {"made": Made.VIEW, "first": How.MOVE, "rank": Rank.SAME}
_add("Tensor", "to cuda", rest=How.PLACE, lands=Lands.MOVED, **_MOVES)
_add("Tensor", "type type_as", rest=How.PLACE, lands=Lands.MOVED, **_MOVES)
_add("Tensor", "cpu", lands=Lands.HOST, **_MOVES)
_add("Tensor", "numpy", Kind.CONSTANT, first=How.TO_HOST)
_add(
    "Tensor",
    """size dim ndimension numel nelement item tolist stride element_size is_floating_point
    is_contiguous get_device""",
    Kind.CONSTANT,
    first=How.INSPECT,
)
_add("torch", "is_tensor numel is_floating_point", Kind.CONSTANT, first=How.INSPECT)
_add(_T, "equal allclose", Kind.CONSTANT, tensors=2)
_add("torch", "device finfo iinfo Size", Kind.CONSTANT, first=How.WRAP, rest=How.WRAP)
_add("torch.cuda", "is_available device_count current_device", Kind.CONSTANT)
_add(
    "Tensor",
    """add_ sub_ mul_ div_ pow_ clamp_ lerp_ addcmul_ addcdiv_ masked_fill_ scatter_ scatter_add_
    index_add_ index_copy_ index_fill_ zero_ fill_ normal_ uniform_ bernoulli_ unsqueeze_ squeeze_
    resize_ detach_ exp_ sigmoid_ relu_""",
    made=Made.FIRST,
    first=How.MUTATE,
)
_add("Tensor", "copy_", made=Made.FIRST, first=How.MUTATE, rest=How.ANY_DEVICE)
_add("Tensor", "requires_grad_", made=Made.FIRST, first=How.SET_MODE, rank=Rank.SAME)
_add(
    "torch.nn.init",
    """constant_ zeros_ ones_ eye_ dirac_ normal_ uniform_ trunc_normal_ orthogonal_ xavier_normal_
    xavier_uniform_ kaiming_normal_ kaiming_uniform_ constant normal uniform orthogonal
    xavier_normal xavier_uniform kaiming_normal kaiming_uniform""",
    made=Made.FIRST,
    first=How.INITIALISE,
    rest=How.NUMBER,
)
_add("torch.nn.utils.rnn", "pack_padded_sequence", Kind.OBJECT, rest=How.TO_HOST)
TAKE_SIZES = ("range", "arange", "zeros", "ones", "eye", "view")
EXPORT_TESTS = ("is_tracing", "_is_tracing", "is_in_onnx_export")
TAKES_A_LIST = ("cat", "stack", "hstack", "vstack")
ONLY_ON_TENSORS = _words(
    """size dim numel unsqueeze permute contiguous expand expand_as view_as type_as matmul mm bmm
    index_select gather masked_fill new_zeros new_ones detach softmax sigmoid relu chunk unbind"""
)
"""Methods that no array, container or module has, or that are no methods there."""
GIVES_DEVICE = ("device", "is_cuda", "get_device")
TENSOR_PROPERTIES = {
    **dict.fromkeys(["shape", "dtype", "ndim", "device", "is_cuda"], Kind.CONSTANT),
    **dict.fromkeys(["data", "T", "mT", "real", "imag"], Kind.TENSOR),
}

# Modules
_layers("Linear Embedding Conv#d ConvTranspose#d PReLU", has_weights=True, is_simple=True)
_layers(
    """Bilinear EmbeddingBag LSTM GRU RNN LSTMCell GRUCell RNNCell MultiheadAttention Transformer
    TransformerEncoder TransformerDecoder TransformerEncoderLayer TransformerDecoderLayer
    LazyLinear LazyConv#d""",
    has_weights=True,
)
_layers(
    """Identity ReLU ReLU6 LeakyReLU ELU SELU CELU GELU GLU SiLU Mish Sigmoid Tanh Softmax Softmax2d
    LogSoftmax LogSigmoid Softplus Softsign Hardtanh Hardswish Hardsigmoid Threshold Dropout
    Dropout#d AlphaDropout Flatten Unflatten Unfold Fold Upsample UpsamplingNearest2d
    UpsamplingBilinear2d PixelShuffle PixelUnshuffle MaxPool#d MaxUnpool#d AvgPool#d
    AdaptiveAvgPool#d AdaptiveMaxPool#d ZeroPad2d ConstantPad#d ReflectionPad#d ReplicationPad#d
    LocalResponseNorm CosineSimilarity PairwiseDistance L1Loss MSELoss SmoothL1Loss HuberLoss
    KLDivLoss CTCLoss MarginRankingLoss TripletMarginLoss CosineEmbeddingLoss"""
)
_layers("LayerNorm RMSNorm", Option("elementwise_affine", 2, True))
_layers("GroupNorm", Option("affine", 3, True))
_layers(
    "BatchNorm#d SyncBatchNorm", Option("affine", 3, True), Option("track_running_stats", 4, True)
)
_layers("InstanceNorm#d", Option("affine", 3, False), Option("track_running_stats", 4, False))
_layers("CrossEntropyLoss NLLLoss BCELoss", Option("weight", 0, False))
_layers("BCEWithLogitsLoss", Option("weight", 0, False), Option("pos_weight", 4, False))
_layers("Sequential ModuleList ModuleDict ParameterList ParameterDict", is_container=True)
_add("torch.nn", "DataParallel DistributedDataParallel", Kind.MODULE, first=How.REGISTER)
_SAME_MODULE: _Fields = {"gives": Kind.MODULE, "made": Made.FIRST}
_add("Module", "to cuda cpu float double half type", first=How.MOVE, rest=How.PLACE, **_SAME_MODULE)
_add("Module", "train eval requires_grad_", first=How.SET_MODE, **_SAME_MODULE)
_add("Module", "apply", first=How.VISIT, rest=How.CALL, parts=Kind.MODULE, **_SAME_MODULE)
_add("torch.nn.utils", "weight_norm spectral_norm", first=How.INITIALISE, **_SAME_MODULE)
_add("Module", "forward __call__", Kind.UNKNOWN, first=How.CALL, rest=How.ESCAPE)
for _prefix, _made in (("", Made.ELEMENTS), ("named_", Made.NUMBERED)):
    _VISIT: _Fields = {"gives": Kind.ITERABLE, "made": _made, "first": How.VISIT, "rest": How.TRUTH}
    _add("Module", f"{_prefix}modules {_prefix}children", parts=Kind.MODULE, **_VISIT)
    _add("Module", f"{_prefix}parameters", parts=Kind.PARAMETER, **_VISIT)
    _add("Module", f"{_prefix}buffers", parts=Kind.BUFFER, **_VISIT)
_add(
    "Module",
    "add_module register_module register_parameter register_buffer",
    Kind.CONSTANT,
    first=How.MUTATE,
    rest=How.REGISTER,
)
_add(
    "Module",
    "register_forward_hook register_forward_pre_hook",
    Kind.OBJECT,
    first=How.MUTATE,
    rest=How.HOOK,
)
_add(
    "torch.optim",
    "SGD Adam AdamW Adamax Adagrad Adadelta RMSprop LBFGS",
    Kind.OBJECT,
    first=How.OPTIMISE,
    rest=How.NUMBER,
)
_add("torch.nn.utils", "clip_grad_norm_ clip_grad_norm clip_grad_value_", first=How.OPTIMISE)
_add("torch.utils.checkpoint", "checkpoint", Kind.UNKNOWN, first=How.CALL, rest=How.ESCAPE)
WEIGHTS = frozenset(["weight", "bias"])
NOT_WEIGHTS = ("grad", "requires_grad", "training", "__class__")
"""Attributes of a module or parameter that lead to none of its weights."""
QUANTISED = {f"torch.nn.{n}" for n in _words("Module Linear LSTM GRU LSTMCell GRUCell RNNCell")}
"""The layers that `quantize_dynamic` may replace."""
FX_TRACER = "torch.fx.symbolic_trace"
TRACERS = ("torch.jit.trace", "torch.jit.trace_module", FX_TRACER)
AUTOGRAD_FUNCTIONS = frozenset(["torch.autograd.Function", "torch.autograd.function.Function"])
NAMED_TUPLE = "collections.namedtuple"
SET_DEFAULT_DEVICE = ("torch.set_default_tensor_type", "torch.set_default_device")
MODULE_ATTRIBUTES = _words(
    """T_destination add_module apply bfloat16 buffers call_super_init children compile cpu cuda
    double dump_patches eval extra_repr float forward get_buffer get_extra_state get_parameter
    get_submodule half ipu load_state_dict modules mtia named_buffers named_children
    named_modules named_parameters parameters register_backward_hook register_buffer
    register_forward_hook register_forward_pre_hook register_full_backward_hook
    register_full_backward_pre_hook register_load_state_dict_post_hook
    register_load_state_dict_pre_hook register_module register_parameter
    register_state_dict_post_hook register_state_dict_pre_hook requires_grad_ set_extra_state
    set_submodule share_memory state_dict to to_empty train training type xpu zero_grad"""
)
WRAPPER = "torch.nn.DataParallel"
WRAPPER_ATTRIBUTES = MODULE_ATTRIBUTES | _words(
    """module device_ids dim output_device src_device_obj replicate scatter parallel_apply gather
    _modules _parameters _buffers _apply _get_name _forward_hooks _forward_pre_hooks
    _backward_hooks no_sync join process_group reducer register_comm_hook _set_static_graph
    require_backward_grad_sync"""
)
"""With those of DistributedDataParallel, which a script may have in the same variable."""
SHARES_AN_ARRAY = ("from_numpy", "as_tensor")
"""Their tensor has the memory of the array that they are given."""
PADDINGS = ("torch.nn.utils.rnn.pad_packed_sequence", "torch.nn.utils.rnn.pad_sequence")
KEEPS_LENGTH = _words(
    """transpose permute cat index_select layer_norm linear dropout
    Linear Dropout LayerNorm ReLU Tanh Sigmoid GELU Softmax LogSoftmax"""
)
"""Functions and layers whose result has as many steps as their input."""
DISTRIBUTIONS = "torch.distributions."
MODULE_DICT_ATTRIBUTES = MODULE_ATTRIBUTES | {"clear", "items", "keys", "pop", "update", "values"}

# Python's own
_GATHERS: _Fields = {"made": Made.ELEMENTS, "first": How.ITERATE, "rest": How.ITERATE}
_add(_B, "list sorted", Kind.LIST, **_GATHERS)
_add(_B, "tuple", Kind.TUPLE, **_GATHERS)
_add(_B, "set frozenset iter reversed", Kind.ITERABLE, **_GATHERS)
_add("itertools", "chain islice", Kind.ITERABLE, **_GATHERS)
_add("collections", "deque", Kind.ITERABLE, **_GATHERS)
_add(_B, "dict", Kind.DICT, **_GATHERS)
_add("collections", "OrderedDict", Kind.DICT, **_GATHERS)
_add("collections", "defaultdict", Kind.DICT, made=Made.ELEMENTS, first=How.CALL, rest=How.ITERATE)
_add(_B, "filter", Kind.ITERABLE, made=Made.ELEMENTS, first=How.CALL, rest=How.ITERATE)
_add(_B, "map", Kind.ITERABLE, made=Made.MAPPED, first=How.CALL, rest=How.ITERATE)
_add(_B, "zip", Kind.ITERABLE, made=Made.ROWS, first=How.ITERATE, rest=How.ITERATE)
_add(_B, "enumerate", Kind.ITERABLE, made=Made.NUMBERED, first=How.ITERATE, rest=How.NUMBER)
_add(_B, "next", Kind.UNKNOWN, made=Made.ELEMENT, first=How.ITERATE, rest=How.ESCAPE)
_add(_B, "range", Kind.ITERABLE, first=How.NUMBER, rest=How.NUMBER)
_add(_B, "sum max min abs", Kind.UNKNOWN)
_add(_B, "len", Kind.CONSTANT, first=How.INSPECT)
_add(_B, "hasattr callable", Kind.CONSTANT, first=How.TYPE_TEST, rest=How.KEY)
_add(_B, "int float round", Kind.CONSTANT, first=How.NUMBER, rest=How.NUMBER)
_add(_B, "bool any all", Kind.CONSTANT, first=How.TRUTH)
_add(_B, "isinstance issubclass", Kind.CONSTANT, first=How.TYPE_TEST, rest=How.INSPECT)
_add(_B, "type", Kind.UNKNOWN, first=How.TYPE_TEST, rest=How.ESCAPE)
_add(_B, "super", Kind.UNKNOWN, first=How.INSPECT, rest=How.INSPECT)
_add(_B, "id", Kind.CONSTANT, first=How.COMPARE)
_add(_B, "print str repr format", Kind.CONSTANT, first=How.SHOW, rest=How.SHOW)
_add(_B, "getattr", Kind.UNKNOWN, first=How.ATTRIBUTE, rest=How.ESCAPE)
_add(_B, "setattr", Kind.CONSTANT, first=How.MUTATE, rest=How.STORE)
_add("str", "format", Kind.CONSTANT, first=How.SHOW, rest=How.SHOW)
_add("copy", "copy", Kind.UNKNOWN, made=Made.COPY, first=How.WRAP)
_add("copy", "deepcopy", Kind.UNKNOWN, made=Made.COPY, first=How.WRAP)
_add("functools", "partial", Kind.FUNCTION, first=How.WRAP, rest=How.WRAP)
_add("types", "MethodType", Kind.FUNCTION, first=How.WRAP, rest=How.WRAP)
_add("weakref", "ref proxy", Kind.OBJECT, first=How.WRAP)
_add("types", "SimpleNamespace", Kind.OBJECT, first=How.ESCAPE, rest=How.ESCAPE)
_add("importlib", "import_module", Kind.OBJECT, first=How.KEY, rest=How.KEY)
_add("argparse", "Namespace", Kind.OBJECT, first=How.ESCAPE, rest=How.ESCAPE)
_add("argparse", "ArgumentParser", Kind.CONSTANT, first=How.SHOW, rest=How.SHOW)
_CHANGES: _Fields = {"first": How.MUTATE, "rest": How.ADD}
_add("list", "append insert extend", Kind.CONSTANT, **_CHANGES)
_add("dict", "update", Kind.CONSTANT, **_CHANGES)
_add("dict", "setdefault", Kind.UNKNOWN, made=Made.ELEMENT, **_CHANGES)
_add("list dict", "pop", Kind.UNKNOWN, made=Made.ELEMENT, first=How.MUTATE, rest=How.KEY)
_add("list", "remove reverse sort clear", Kind.CONSTANT, first=How.MUTATE, rest=How.COMPARE)
_add("dict", "clear", Kind.CONSTANT, first=How.MUTATE)
_add("list", "index count", Kind.CONSTANT, first=How.CONTAINS, rest=How.COMPARE)
_add("list dict", "copy", Kind.UNKNOWN, made=Made.COPY, first=How.ITERATE)
_add("dict", "get", Kind.UNKNOWN, made=Made.ELEMENT, first=How.INDEX, rest=How.KEY)
_add("dict", "keys", Kind.ITERABLE, made=Made.KEYS, first=How.ITERATE)
_add("dict", "values", Kind.ITERABLE, made=Made.VALUES, first=How.ITERATE)
_add("dict", "items", Kind.ITERABLE, made=Made.NUMBERED, first=How.ITERATE)
ADDS_MANY = ("extend", "update")

_MAKE_ARRAYS = _words(
    """array asarray zeros ones full eye arange linspace logspace load loadtxt stack vstack hstack
    concatenate outer meshgrid mgrid tile repeat random diag"""
)
_PLAIN_PACKAGES = ("math.", "numpy.", "scipy.")
READ_NO_ATTRIBUTES = (
    *_PLAIN_PACKAGES,
    "builtins.open",
    "io.",
    "os.",
    "pandas.",
    "matplotlib.",
    "h5py.",
)
_TENSOR_PACKAGES = ("torch", _F, "torch.fft", "torch.linalg", "torch.special", "torch.sparse")
_NO_TENSOR_PREFIXES = ("is_", "get_", "set_", "use_", "are_", "load", "save", "compile", "no_grad")


def signature(dotted: str, *, is_certain: bool) -> Signature | None:
    """What a function does. One that the table lacks is judged by its package, if at all."""
    owner, _, last = dotted.rpartition(".")
    if dotted in SIGNATURES:
        return SIGNATURES[dotted]
    if dotted.startswith(_PLAIN_PACKAGES):
        return Signature(dotted, Kind.CONSTANT, first=How.TO_HOST, rest=How.TO_HOST)
    if is_module_class(dotted) or dotted.startswith("torchvision.models."):
        return Signature(dotted, Kind.MODULE, first=How.ESCAPE, rest=How.ESCAPE)
    if is_certain or not last[:1].islower() or last.startswith(_NO_TENSOR_PREFIXES):
        return None
    if owner == "Tensor" and last.endswith("_"):
        return Signature(dotted, Kind.TENSOR, Made.FIRST, How.MUTATE)
    return Signature(dotted, Kind.TENSOR) if owner in (*_TENSOR_PACKAGES, "Tensor") else None


def is_module_class(dotted: str) -> bool:
    last = dotted.rpartition(".")[2].lstrip("_")
    if not last[:1].isupper() or last.endswith(("Parameter", "Buffer", "Sequence")):
        return False
    return dotted.startswith(("torch.nn.", "torch.ao.nn.")) or (
        dotted.startswith("torch.") and last.endswith(("Module", "Stub"))
    )


def is_host_type(dotted: str) -> bool:
    """`torch.FloatTensor` and its like, to which a tensor is converted on the host."""
    return dotted.rpartition(".")[0] == "torch" and dotted.endswith("Tensor")


def is_wrapper(dotted: str) -> bool:
    """Whether a class holds a model in `module`. Other packages name theirs as torch does."""
    return dotted.endswith("DataParallel")


def takes_no_values(name: str) -> bool:
    """Whether a new tensor gets only the size, type or device of another."""
    return name.startswith("new") or name.endswith("_like")


def is_loss(dotted: str) -> bool:
    """Whether a layer of torch's takes `reduction`."""
    return dotted in LAYERS and dotted.endswith("Loss")


def is_container(dotted: str) -> bool:
    return dotted in LAYERS and LAYERS[dotted].is_container


def is_leaf_layer(dotted: str) -> bool:
    return dotted in LAYERS and not LAYERS[dotted].is_container


def exists(dotted: str) -> bool:
    return dotted in SIGNATURES or dotted == "torch.nn.Module"


def makes_array(dotted: str) -> bool:
    """Whether a function gives an array even from plain numbers."""
    package, _, name = dotted.partition(".")
    return package == "scipy" or (package == "numpy" and name.partition(".")[0] in _MAKE_ARRAYS)
