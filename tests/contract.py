"""The contract that every rewrite keeps, checked by running the code before and after it.

A file defines `build()` and `inputs()`, and optionally `check(model)` for its outside callers,
`BENIGN = True` if it replicates as it is, and `ADDS_KEYS = True` if its fix registers weights.
This module needs only torch, so that the GPU tests can use it.
"""

import ast
import copy
import io
import linecache
import sys
import types
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import torch
from torch import nn
from torch.ao.quantization import quantize_dynamic
from torch.optim.swa_utils import AveragedModel

from dpfix.verify import Report, check_replicas, two_devices
from dpfix.verify.simulation import SimulatedDevices

GOLDEN = Path(__file__).parent / "golden"
FAILED = object()


class Case(NamedTuple):
    """`<rule>/<fixes, declines or quiet>/<case>/`. Other files there are the project around it."""

    before: Path

    @property
    def name(self) -> str:
        return self.before.parent.relative_to(GOLDEN).as_posix()

    @property
    def after(self) -> Path:
        return self.before.with_name("after.py")

    @property
    def findings(self) -> list[list[str]]:
        """The position, the rule, and `fixes:` or `declines:` with its text, for each finding."""
        lines = self.before.with_name("findings.txt").read_text(encoding="utf-8").splitlines()
        return [line.split(maxsplit=3) for line in lines]

    @property
    def is_manual(self) -> bool:
        return any(finding[2] == "declines:" for finding in self.findings)


def runnable_cases() -> list[Case]:
    def is_runnable(path: Path) -> bool:
        names = {getattr(node, "name", None) for node in ast.parse(path.read_bytes()).body}
        return {"build", "inputs"} <= names

    return [Case(path) for path in sorted(GOLDEN.glob("*/*/*/before.py")) if is_runnable(path)]


@contextmanager
def loaded(path: Path) -> Iterator[types.ModuleType]:
    """Run a file afresh, with no bytecode cache to go stale or litter its folder.

    Its neighbours can be imported, and import it as `before`.
    """
    # Both versions go by one name, as they would for a user, so that old pickles find the new code.
    # Other cases go by another, since torch.compile remembers modules by name.
    name = f"model_{path.parent.name}"
    module = sys.modules[name] = sys.modules["before"] = types.ModuleType(name)
    module.__file__ = str(path)
    linecache.checkcache(str(path))
    neighbours = {each.stem for each in path.parent.iterdir()}
    with (
        patch.object(sys, "path", [str(path.parent), *sys.path]),
        patch.object(sys, "dont_write_bytecode", True),
    ):
        try:
            exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
            yield module
        finally:
            for each in [m for m in sys.modules if m == name or m.partition(".")[0] in neighbours]:
                del sys.modules[each]


def build(module: types.ModuleType) -> nn.Module:
    torch.manual_seed(0)
    return module.build()


def inputs(module: types.ModuleType) -> tuple:
    torch.manual_seed(1)
    return tuple(module.inputs())


def verify_file(path: Path) -> Report:
    with two_devices(SimulatedDevices()), loaded(path) as module:
        return check_replicas(build(module), *inputs(module))


def assert_passes(path: Path) -> None:
    report = verify_file(path)
    assert report.passed, f"{path} should replicate\n{report}"


def assert_fails_unless_benign(path: Path) -> None:
    with two_devices(SimulatedDevices()), loaded(path) as module:
        if getattr(module, "BENIGN", False):
            return
    report = verify_file(path)
    if any("thrown away" in note for note in report.notes):
        return  # Only the source shows that other code reads what is lost.
    assert not report.passed, f"{path} replicates as it is: mark it BENIGN\n{report}"
    # A stale `forward` of torch's own fails without any line of the file running.
    assert any(
        Path(failure.site.path).parent == path.parent
        if failure.site
        else failure.attribute == "forward"
        for failure in report.failures
    ), f"no line of {path} is named\n{report}"


def check_contract(
    before: Path, after: Path, *, script: bool = True, compiled: bool = True
) -> None:
    """Assert that `after` is a sound rewrite of `before`.

    `script` and `compiled` switch the slow parts: TorchScript and torch.compile.
    """
    assert_fails_unless_benign(before)
    assert_passes(after)
    check_one_device(before, after, script=script, compiled=compiled)


def check_one_device(
    before: Path, after: Path, *, script: bool, compiled: bool, only: Collection[str] = ()
) -> None:
    """Assert that on one device `after` does all that `before` did, or `only` some of `_USES`."""
    uses, alternative = {name: _USES[name] for name in only or _USES}, FAILED
    if script:
        uses["TorchScript"] = lambda module: _run(module, _script(build(module)))
    if compiled:
        uses["torch.compile"] = _run_compiled
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        with _one_device(before) as old:
            adds_keys = getattr(old, "ADDS_KEYS", False)
            model = build(old)
            checkpoint, names = model.state_dict(), list(dict(model.named_parameters()))
            expected = {name: _attempt(use, old) for name, use in uses.items()}
            # Instances of one class are scripted alike, even if each has a `forward` of its own.
            if script and any("forward" in vars(each) for each in model.modules()):
                alternative = expected["eval mode"]
            if adds_keys:  # Newly registered layers are quantised too.
                expected["quantised"] = FAILED
            if not model.state_dict() or adds_keys:  # .cuda() moved nothing, and now it does.
                expected["one GPU, inputs on the host"] = FAILED
            pickled = _attempt(_pickle, model)
            unpickled = _attempt(lambda: _run(old, _unpickle(pickled)))
            checked = _call_check(old)
            scripted_keys = (
                _attempt(lambda: list(_script(build(old)).state_dict())) if script else FAILED
            )
        with _one_device(after) as new:
            _check_keys(build(new), checkpoint, names, adds_keys)
            for name, use in uses.items():
                if expected[name] is not FAILED:
                    # Newly registered layers follow eval() and dtype changes: that is the fix.
                    is_exact = not adds_keys or name == "train mode" or not _has_modes(new)
                    is_exact = is_exact and not (adds_keys and name == "half")
                    if name == "TorchScript" and _is_same(use, new, alternative):
                        continue
                    _check_same(name, use, new, expected[name], is_exact)
            if unpickled is not FAILED:
                _check_same("an old pickle", lambda m: _run(m, _unpickle(pickled)), new, unpickled)
            if scripted_keys is not FAILED and not adds_keys:
                assert list(_script(build(new)).state_dict()) == scripted_keys
            assert repr(_call_check(new)) == repr(checked), "`check` gives something else"


@contextmanager
def _one_device(path: Path) -> Iterator[types.ModuleType]:
    """Load a file on the host, or on a simulated GPU if it insists on one."""

    def runs_on_host() -> None:
        with loaded(path) as module:
            build(module)

    if _attempt(runs_on_host) is not FAILED:
        with loaded(path) as module:
            yield module
    else:
        with two_devices(SimulatedDevices()), loaded(path) as module:
            yield module


def _attempt(function: Callable, *args):
    """What the original cannot do, the rewrite need not do."""
    try:
        return function(*args)
    except Exception:
        return FAILED


def _run(module, model, *, train=False, dtype=None):
    args = inputs(module)
    if dtype:
        model = model.to(dtype)
        args = [a.to(dtype) if torch.is_tensor(a) and a.is_floating_point() else a for a in args]
    model.train(train)
    torch.manual_seed(2)
    return model(*args)


def _run_on_gpu(module, *, from_host: bool):
    with two_devices(SimulatedDevices()):
        model = build(module).cuda().eval()
        args = [a.cuda() if torch.is_tensor(a) and not from_host else a for a in inputs(module)]
        torch.manual_seed(2)
        return model(*args)


def _script(model: nn.Module) -> nn.Module:
    # TorchScript remembers classes by name, and the two versions share theirs.
    torch._C._jit_clear_class_registry()
    torch.jit._recursive.concrete_type_store = torch.jit._recursive.ConcreteTypeStore()
    torch.jit._state._clear_class_state()
    return torch.jit.script(model)


def _run_averaged(module):
    model = build(module)
    averaged = AveragedModel(model, use_buffers=True)
    for _ in range(2):
        averaged.update_parameters(model)
    return _run(module, averaged)


def _run_compiled(module):
    torch.compiler.reset()
    return _run(module, torch.compile(build(module), backend="eager", fullgraph=True))


_USES: dict[str, Callable] = {
    "train mode": lambda module: _run(module, build(module), train=True),
    "eval mode": lambda module: _run(module, build(module)),
    "float64": lambda module: _run(module, build(module), dtype=torch.float64),
    "half": lambda module: _run(module, build(module), dtype=torch.float16),
    "type()": lambda module: _run(module, build(module).type(torch.FloatTensor)),
    "quantised": lambda module: _run(module, quantize_dynamic(build(module), {nn.Linear})),
    "averaged": _run_averaged,
    "one GPU": lambda module: _run_on_gpu(module, from_host=False),
    "one GPU, inputs on the host": lambda module: _run_on_gpu(module, from_host=True),
    "a deep copy": lambda module: _run(module, copy.deepcopy(build(module))),
    "a new pickle": lambda module: _run(module, _unpickle(_pickle(build(module)))),
}


def _has_modes(module) -> bool:
    """Whether the model computes something else in eval mode than in train mode."""
    try:
        torch.testing.assert_close(*(_USES[mode](module) for mode in ("train mode", "eval mode")))
    except AssertionError:
        return True
    return False


def _is_same(use: Callable, module, expected) -> bool:
    return expected is not FAILED and _attempt(_check_same, "", use, module, expected) is not FAILED


def _check_same(name: str, use: Callable, module, expected, is_exact: bool = True) -> None:
    try:
        actual = use(module)
    except Exception as error:
        raise AssertionError(f"{name} worked before the rewrite, but now: {error!r}") from error
    if is_exact:
        torch.testing.assert_close(
            actual, expected, equal_nan=True, msg=lambda text: f"{name}: {text}"
        )


def _check_keys(model: nn.Module, checkpoint: dict, names: list[str], adds_keys: bool) -> None:
    keys, new_names = list(model.state_dict()), list(dict(model.named_parameters()))
    if adds_keys:
        assert set(keys) > set(checkpoint), "ADDS_KEYS is set, but no key was added or one was lost"
        keys = [key for key in keys if key in checkpoint]
        new_names = [name for name in new_names if name in names]
    assert keys == list(checkpoint), f"state_dict keys changed: {list(checkpoint)} -> {keys}"
    assert new_names == names, f"parameter names changed: {names} -> {new_names}"
    model.load_state_dict(checkpoint, strict=not adds_keys)


def _pickle(model: nn.Module) -> bytes:
    buffer = io.BytesIO()
    torch.save(model, buffer)
    return buffer.getvalue()


def _unpickle(data: bytes) -> nn.Module:
    return torch.load(io.BytesIO(data), weights_only=False)


def _call_check(module):
    result = module.check(build(module)) if hasattr(module, "check") else None
    return result.detach() if torch.is_tensor(result) else result
