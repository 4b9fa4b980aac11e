"""Guesses from names. One may add a finding or a decline, and never allows a rewrite.

The exception is `may_be_a_number`, without which every move to an input's device needs a guard.
"""

import re

_SETTINGS = re.compile(r"(?i)_?(args|opts?|options|cfgs?|conf|configs?|hparams|settings|params)")
_BATCH = re.compile(
    r"(?i)_?(x|h|im|in)[s\d]?(_.*)?|.*(input|im(a?g)|feat|batch|data|tensor|hidden|logit).*"
)
_MEASURE = re.compile(
    r"(?i)^_?(n|num)_|_(size|len|length|dim|num|count|scale|shape|width|height|idx|index|step|"
    r"ratio|rate|res|resolution|channel|w|h)s?$"
)
_DEVICE = re.compile(r"(?i)device|(^|_)dev$|gpu")
_HOST_SIDE = re.compile(r"(?i)offload|out|stor|cpu|host|cache|save")
_MODEL = re.compile(r"(?i)(model|net|module|layer|block|backbone|coder|^m$|^mod$|^self$)")
_PRETRAINED = re.compile(r"(?i)pretrained|^_?load|_load|^hub$|checkpoint|freeze|frozen|teacher")
_NOT_A_STEP = re.compile(r"^_?(reset|generate|predict|infer|fit|load|save)|weights|parameters")
_HIDDEN = re.compile(
    r"(?i)\bhid(e|es|den from|ing)\b|(avoid|prevent|not|n't|never|without|out of).{0,30}"
    r"(regist|sav|state.?dict|checkpoint|param|optimi|submodule|track|ModuleList|ModuleDict)"
)


def names_settings(name: str) -> bool:
    return bool(_SETTINGS.fullmatch(name))


def names_device(name: str) -> bool:
    return bool(_DEVICE.search(name))


def names_gpu(name: str) -> bool:
    """Whether a test of this name may ask if there is a GPU."""
    return names_device(name) or "cuda" in name.lower() or "cpu" in name.lower()


def names_split(name: str) -> bool:
    """Whether a test of this name may ask if a model is spread over several devices."""
    return bool(re.search("model_parallel|is_parallel|device_map", name))


def names_tests(path: str) -> bool:
    return bool(re.search(r"(^|[\\/_])(conf)?test", path))


def names_host_side(name: str) -> bool:
    """A place to put results, apart from where the model runs."""
    return bool(_HOST_SIDE.search(name))


def names_model(name: str) -> bool:
    return bool(_MODEL.search(name))


def may_be_a_number(name: str) -> bool:
    """Whether callers might give an input as a plain number, as they do a time step."""
    return not _BATCH.fullmatch(name) or bool(_MEASURE.search(name))


def names_pretrained(name: str) -> bool:
    return bool(_PRETRAINED.search(name))


def may_be_a_step(method: str) -> bool:
    """False for names that many classes use to set a model up, or to sit above its `forward`."""
    return not _NOT_A_STEP.search(method)


def names_class(name: str) -> bool:
    return name[:1].isupper()


def names_module_class(dotted: str) -> bool:
    return dotted.endswith("Module")


def says_hidden(comment: str) -> bool:
    """Whether a comment says that modules are left unregistered on purpose."""
    return bool(_HIDDEN.search(comment))


def names_random(dotted: str) -> bool:
    return bool(
        re.search(
            r"rand|normal_?$|uniform|bernoulli|multinomial|dropout|sample$|nn\.init\.", dotted
        )
    )


def names_whole_numbers(dtype: str) -> bool:
    return dtype.lower().startswith(("int", "uint", "long", "short", "bool", "byte"))


def names_bare_module(base: str) -> bool:
    """Whether a base from another package seems to be no framework that calls other methods."""
    return "Module" in base


def names_forward(method: str) -> bool:
    return method.lstrip("_").startswith("forward")
