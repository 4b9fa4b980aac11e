import random
import threading
import types
import weakref
from dataclasses import dataclass
from pathlib import Path

import pytest
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

from dpfix.verify import CannotVerify, assert_replicates, check_replicas, two_devices
from dpfix.verify.simulation import SimulatedDevices

pytestmark = pytest.mark.filterwarnings("ignore:.*(torch.jit|weight_norm).*")


@pytest.fixture(autouse=True)
def simulated():
    with two_devices(SimulatedDevices()):
        yield


class Net(nn.Module):
    """A layer, with a forward and attributes chosen by the test."""

    def __init__(self, step, **attributes):
        super().__init__()
        self.fc = nn.Linear(3, 3)
        self.step = step
        for name, value in attributes.items():
            setattr(self, name, value(self) if isinstance(value, types.FunctionType) else value)

    def forward(self, x):
        return self.step(self, x)


@dataclass
class Box:
    value: torch.Tensor


def batch(size=4):
    return torch.randn(size, 3, generator=torch.Generator().manual_seed(0))


def moves_a_constant(self, x):
    self.mean = self.mean.to(x)
    return self.fc(x) - self.mean


def fills_a_cache(self, x):
    if self.cache is None or len(self.cache) != len(x):
        self.cache = torch.ones(len(x), device=x.device)
    return self.fc(x) + self.cache[:, None]


def caches_by_device(self, x):
    return self.fc(x) + self.cache.setdefault(x.device, torch.ones(3, device=x.device))


def uses_scratch(self, x):
    self.hidden = self.fc(x)
    return self.hidden.relu()


def holds_a_lock(self, x):
    with self.lock:
        return self.fc(x)


def halve(x):
    return x / 2


class CountingNorm(nn.BatchNorm1d):
    def forward(self, x):
        self.num_batches_tracked = self.num_batches_tracked + 1
        return x * self.weight


class Rotate(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x.sin()

    @staticmethod
    def backward(ctx, gradient):
        (x,) = ctx.saved_tensors
        return gradient * x.cos() * torch.ones(3, device=x.device)


def checkpointed(use_reentrant):
    def inner(self, x):
        return Rotate.apply(self.fc(x) + torch.ones(3).cuda())

    return Net(lambda self, x: checkpoint(inner, self, self.fc(x), use_reentrant=use_reentrant))


SOUND = {
    "norm and dropout": lambda: nn.Sequential(nn.Linear(3, 3), nn.BatchNorm1d(3), nn.Dropout()),
    "python's random": lambda: Net(lambda m, x: m.fc(m.fc(x) * random.random()) * random.random()),
    "weight norm": lambda: nn.utils.weight_norm(nn.Linear(3, 3)),
    "spectral norm": lambda: nn.utils.spectral_norm(nn.Linear(3, 3)),
    "parametrization": lambda: nn.utils.parametrizations.spectral_norm(nn.Linear(3, 3)),
    "recurrent": lambda: Net(
        lambda m, x: m.rnn(x[:, None])[0], rnn=nn.LSTM(3, 2, batch_first=True)
    ),
    "attention": lambda: nn.Sequential(
        nn.Unflatten(1, (1, 3)), nn.TransformerEncoderLayer(3, 1, 4, batch_first=True)
    ),
    "no weights": nn.Tanh,
    "writes into its input": lambda: nn.Sequential(nn.ELU(inplace=True), nn.Linear(3, 3)),
    "scalar loss": lambda: Net(lambda m, x: m.fc(x).square().mean()),
    "nested output": lambda: Net(lambda m, x: {"a": [m.fc(x), None], "b": (x.argmax(1),)}),
    "bare cuda": lambda: Net(lambda m, x: m.fc(x) + torch.ones(3).cuda()),
    "built on a GPU": lambda: Net(lambda m, x: m.top(m.fc(x)), top=nn.Linear(3, 3).cuda()),
    "already wrapped": lambda: nn.DataParallel(nn.Linear(3, 3)),
    "moved constant": lambda: Net(moves_a_constant, mean=torch.ones(3)),
    "cache": lambda: Net(fills_a_cache, cache=None),
    "cache by device": lambda: Net(caches_by_device, cache={}),
    "scratch": lambda: Net(uses_scratch),
    "unused count": lambda: CountingNorm(3),
    "stale list, unused": lambda: Net(lambda m, x: m.fc(x) * len(m.xs), xs=lambda m: [m.fc]),
    "stale layer without weights": lambda: Net(lambda m, x: m.xs[0](m.fc(x)), xs=[nn.ReLU()]),
    "scripted function": lambda: Net(lambda m, x: m.fc(torch.jit.script(halve)(x))),
    "scripted child": lambda: nn.Sequential(torch.jit.script(nn.Linear(3, 3)), nn.Linear(3, 3)),
    "checkpoint": lambda: checkpointed(use_reentrant=False),
    "reentrant checkpoint": lambda: checkpointed(use_reentrant=True),
    "sparse gradients": lambda: Net(
        lambda m, x: m.words(x.argmax(1)), words=nn.Embedding(3, 3, sparse=True)
    ),
    "vmap": lambda: Net(lambda m, x: m.fc(torch.vmap(lambda row: row * m.fc.bias)(x))),
}


@pytest.mark.parametrize("size", [4, 5])
@pytest.mark.parametrize("name", SOUND)
def test_sound_model_passes_every_check(name, size):
    report = check_replicas(SOUND[name](), batch(size))
    assert {check.status for check in report.checks} == {"passed"}, str(report)


def test_a_lock_held_around_a_layer_does_not_hang():
    assert check_replicas(Net(holds_a_lock, lock=threading.Lock()), batch()).passed


def counts(self, x):
    self.calls += 1
    return self.fc(x)


def keeps_a_loss_for_the_caller(self, x):
    self.penalty = x.square().mean()
    return self.fc(x)


def initialises_once(self, x):
    if not self.is_ready:
        self.fc.bias.data.copy_(x.mean(0))
        self.is_ready = True
    return self.fc(x)


def replaces_data(self, x):
    self.fc.bias.data = self.fc.bias.data + 1
    return self.fc(x)


def tapped(step):
    model = Net(step, taps={})
    model.fc.register_forward_hook(lambda layer, args, output: model.taps.update(fc=output))
    return model


def reads_the_tap(self, x):
    self.fc(x)
    return self.taps.pop("fc", x.new_zeros(3)) + x


def stale_child():
    return nn.ModuleDict({"backbone": Net(lambda m, x: m.xs[0](x), xs=lambda m: [m.fc])})


BROKEN = {
    "nested alias": (
        lambda: Net(lambda m, x: m.parts.backbone(x), parts=stale_child()),
        "aliased-container",
        "parts.backbone.xs[0]",
    ),
    "parameters in a list": (
        lambda: Net(lambda m, x: x * m.gains[0], gains=[nn.Parameter(torch.ones(3))]),
        "module-container",
        "gains[0]",
    ),
    "lambda": (
        lambda: Net(lambda m, x: m.op(x), op=lambda m: lambda x: m.fc(x)),
        "bound-method",
        "op",
    ),
    "helper object": (
        lambda: Net(lambda m, x: m.box.value(x), box=lambda m: Box(m.fc)),
        "back-reference",
        "box.value",
    ),
    "weak reference": (
        lambda: Net(lambda m, x: m.refs[0].fc(x), refs=lambda m: [weakref.proxy(m)]),
        "back-reference",
        "refs[0]",
    ),
    "computed from a plain tensor": (
        lambda: Net(lambda m, x: x * m.table.exp(), table=torch.ones(3).cuda()),
        "plain-tensor",
        "table",
    ),
    "moved parameter": (
        lambda: Net(lambda m, x: x * m.gain, gain=nn.Parameter(torch.ones(3)).cuda()),
        "moved-parameter",
        "gain",
    ),
    "stored device": (
        lambda: Net(lambda m, x: m.fc(x.to(m.device)), device="cuda:0"),
        "fixed-device",
        "device",
    ),
    "literal device": (lambda: Net(lambda m, x: m.fc(x.to("cuda:0"))), "fixed-device", None),
    "silent penalty": (
        lambda: Net(lambda m, x: x + sum(p.sum() for p in m.fc.parameters())),
        "parameter-lookup",
        "fc.parameters()",
    ),
    "counter": (lambda: Net(counts, calls=0), "lost-state", "calls"),
    "count in use": (lambda: CountingNorm(3, momentum=None), "lost-state", "num_batches_tracked"),
    "first call only": (lambda: Net(initialises_once, is_ready=False), "lost-state", "is_ready"),
    "replaced data": (lambda: Net(replaces_data), "lost-state", "fc.bias"),
    "tap for the caller": (lambda: tapped(lambda m, x: m.fc(x)), "shared-state", "taps['fc']"),
    "race for a tap": (lambda: tapped(reads_the_tap), "shared-state", "taps"),
    "split": (
        lambda: Net(halve, top=nn.PReLU().cuda(1), end=nn.PReLU().cuda()),
        "split-model",
        None,
    ),
}


@pytest.mark.parametrize("name", BROKEN)
def test_failure_names_the_rule_the_attribute_and_a_line(name):
    make, rule, attribute = BROKEN[name]
    (failure,) = check_replicas(make(), batch()).failures
    assert (failure.rule, failure.attribute) == (rule, attribute)
    assert failure.site.path == __file__


def test_split_model_names_children_and_devices():
    report = check_replicas(nn.Sequential(nn.Linear(3, 3).cuda(0), nn.PReLU().cuda(1)), batch())
    assert "`0` on cuda:0; `1` on cuda:1" in str(report)


def test_gradients_that_only_replicas_cut_are_found():
    weights = nn.ParameterList([torch.ones(3), torch.ones(3)])
    report = check_replicas(Net(lambda m, x: m.fc(x) * m.ws[1:][0], ws=weights), batch())
    assert [check.name for check in report.checks if check.failures] == [
        "train: gradients equal those on one device"
    ]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda m, x: Box(m.fc(x)), "`output` is an object of type Box"),
        (lambda m, x: m.fc(x).sum().item(), "`output` is a value of type float"),
        (lambda m, x: m.fc(x).cpu(), "`output` is a tensor on the host"),
        (lambda m, x: (m.fc(x), "name"), r"`output\[1\]` is a value of type str"),
        (lambda m, x: m.fc(x).view(4, 3), "not on half of it"),
    ],
)
def test_what_data_parallel_itself_refuses(step, message):
    with pytest.raises(AssertionError, match=message):
        assert_replicates(Net(step), batch())


def test_tensors_inside_an_input_object_are_not_scattered():
    model = nn.Bilinear(3, 3, 1)
    model.register_forward_pre_hook(lambda _, args: (args[0], args[1].value[:2]))
    with pytest.raises(AssertionError, match=r"args\[1\].value` is inside an object"):
        assert_replicates(model, batch(), Box(batch()))


def test_keyword_inputs_are_scattered():
    assert check_replicas(nn.Bilinear(3, 3, 1), batch(), input2=batch()).passed


def test_the_assertion_shows_the_line_and_no_frames_of_torch():
    with pytest.raises(AssertionError) as caught:
        assert_replicates(Net(counts, calls=0), batch())
    line = Path(__file__).read_text().splitlines().index("    self.calls += 1") + 1
    assert f"test_replica_check.py:{line}: lost-state: `calls`" in str(caught.value)
    assert "torch" not in str(caught.value)


def test_one_line_that_breaks_many_layers_is_shown_once():
    report = check_replicas(nn.Sequential(*(Net(counts, calls=0) for _ in range(6))), batch())
    assert len(report.failures) == 6
    assert str(report).count("lost-state") == 1
    assert "likewise `1.calls`, `2.calls`, `3.calls` and 2 more" in str(report)


def test_outputs_that_no_seed_fixes_are_not_compared():
    report = check_replicas(Net(lambda m, x: m.fc(x) + random.SystemRandom().random()), batch())
    assert report.passed
    assert "train: outputs equal those on one device (they vary" in str(report)


@pytest.mark.parametrize(
    ("make", "inputs", "message"),
    [
        (lambda: nn.Linear(3, 3), (batch(1),), "batch of at least 2"),
        (lambda: nn.Linear(3, 3), (), "batch of at least 2"),
        (lambda: nn.Linear(3, 3), (batch(), torch.tensor(1.0)), "cannot split"),
        (lambda: nn.Linear(5, 3), (batch(),), "GPU too.*shapes"),
        (lambda: nn.LazyLinear(3), (batch(),), "is lazy"),
        (lambda: nn.Linear(3, 3, device="meta"), (batch(),), "meta device"),
        (lambda: torch.relu, (batch(),), "expected an nn.Module"),
    ],
)
def test_what_cannot_run_is_no_verdict(make, inputs, message):
    with pytest.raises(CannotVerify, match=message):
        assert_replicates(make(), *inputs)


def changes_everything(self, x):
    self.log.append(1)
    self.array += 1
    self.box.value += torch.rand(3, generator=self.generator)
    self.new = self.norm(self.op(x.mul_(2)))
    return self.new


@pytest.mark.parametrize("is_stale", [False, True])
def test_the_model_is_left_as_it_was(is_stale):
    model = Net(
        changes_everything,
        op=lambda m: m.fc.forward if is_stale else torch.relu,
        norm=nn.BatchNorm1d(3),
        log=[],
        array=torch.zeros(1).numpy(),
        box=Box(torch.zeros(3)),
        generator=torch.Generator(),
    )
    model.fc.eval()
    model.norm.weight.grad = gradient = torch.ones(3)
    x, attributes, weights = batch(), dict(vars(model)), model.state_dict(keep_vars=True)
    values = {name: tensor.clone() for name, tensor in weights.items()}
    random_states = [torch.get_rng_state(), model.generator.get_state()]

    check_replicas(model, x)

    assert vars(model) == attributes
    assert all(tensor is weights[name] for name, tensor in model.state_dict(keep_vars=True).items())
    torch.testing.assert_close(dict(model.state_dict()), values, rtol=0, atol=0)
    assert not any(tensor.is_cuda for tensor in weights.values())
    assert (model.training, model.fc.training) == (True, False)
    assert (model.norm.weight.grad is gradient, model.norm.bias.grad) == (True, None)
    assert (model.log, model.box.value.tolist(), gradient.tolist()) == ([], [0] * 3, [1] * 3)
    assert torch.equal(x, batch())
    assert model.array.tolist() == [0]
    torch.testing.assert_close([torch.get_rng_state(), model.generator.get_state()], random_states)
    assert "__getattribute__" not in vars(nn.Module)
