"""The causes that only the caller's data shows, each with its own message and remedy."""

import json
import subprocess
import sys

import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from dpfix.report.error_table import BATCH_DIMENSION, CAUSES, SHARED_INPUT, UNSPLIT_LIST
from dpfix.verify import CannotVerify, check_replicas, two_devices


class Net(nn.Module):
    def __init__(self, step):
        super().__init__()
        self.step, self.fc = step, nn.Linear(3, 3)
        self.by_time, self.by_batch = nn.GRU(3, 3), nn.GRU(3, 3, batch_first=True)

    def forward(self, x, y=None, flag=False):
        return self.step(self, x, y)


def rand(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))


def zipped(m, x, y):
    return torch.stack([row * each for row, each in zip(m.fc(x), y, strict=False)])


def means(rows):
    return torch.stack([each.mean(0) for each in rows])


def padded(m, x, y, length=None):
    packed = pack_padded_sequence(x, y.cpu(), batch_first=True)
    return pad_packed_sequence(m.by_batch(packed)[0], batch_first=True, total_length=length)[0]


ROWS = [rand(count, 3) for count in (4, 1, 6, 7)]
TIME = "`x`, of shape (6, 4, 3), has its batch in dimension 1"
MISCUT = {
    "time first": (lambda m, x, y: m.by_time(x)[0], [rand(6, 4, 3)], TIME, BATCH_DIMENSION),
    "last step": (lambda m, x, y: m.by_time(x)[0][-1], [rand(6, 4, 3)], TIME, BATCH_DIMENSION),
    "state": (
        lambda m, x, y: m.by_batch(x, y)[0],
        [rand(4, 6, 3), rand(1, 4, 3)],
        "`y`, of shape (1, 4, 3), has its batch in dimension 1",
        BATCH_DIMENSION,
    ),
    "numbers": (zipped, [rand(4, 3), [1, 2, 3, 4]], "gets all 4 items", UNSPLIT_LIST),
    "behind a loss": (
        lambda m, x, y: zipped(m, x, y).pow(2).mean(),
        [rand(4, 3), [1, 2, 3, 4]],
        "`y` is a list",
        UNSPLIT_LIST,
    ),
    "tensors": (lambda m, x, y: m.fc(means(x)), [ROWS], "a piece of each tensor", UNSPLIT_LIST),
    "in a dict": (
        lambda m, x, y: m.fc(x) + means(y["boxes"]),
        [rand(4, 3), {"boxes": ROWS}],
        "`y['boxes']` is a list",
        UNSPLIT_LIST,
    ),
    "only strings": (
        lambda m, x, y: m.fc(m.fc.bias.new_ones(len(x), 3)),
        [list("abcd")],
        "`x` is a list",
        UNSPLIT_LIST,
    ),
    "shared": (lambda m, x, y: x @ y, [rand(4, 3), rand(3, 5)], "for all samples", SHARED_INPUT),
}


@pytest.mark.parametrize("name", MISCUT)
def test_the_argument_that_is_cut_wrongly_is_named(name):
    step, inputs, words, cause = MISCUT[name]
    model = Net(step)
    (failure,) = check_replicas(model, *inputs).failures
    assert (failure.rule, failure.advice) == ("batch-split", cause.remedy)
    assert words in failure.message and model.training


def test_lists_that_are_not_per_sample_pass():
    levels = [rand(4, 3) + index for index in range(4)]
    assert check_replicas(Net(lambda m, x, y: m.fc(sum(x))), levels).passed
    assert check_replicas(Net(lambda m, x, y: m.fc(x).mean() * y[0]), rand(2, 3), (5, 6)).passed


def test_a_batch_of_one_is_a_failure_only_with_keywords():
    model = Net(lambda m, x, y: m.fc(x))
    (failure,) = check_replicas(model, rand(1, 6, 3), flag=True).failures
    assert failure.rule == "small-batch" and "`flag`" in failure.message
    with pytest.raises(CannotVerify, match="do not split"):
        check_replicas(model, rand(1, 6, 3))


def test_only_a_wrapper_says_where_the_model_belongs():
    def check(device, ids=None):
        model = nn.Linear(3, 3).to(device)
        return check_replicas(nn.DataParallel(model, ids) if ids else model, rand(4, 3))

    with two_devices():
        (failure,) = check("cuda:1", [0, 1]).failures
        assert failure.rule == "misplaced-model" and "cuda:0: it is on cuda:1" in failure.message
        assert check("cpu", [0, 1]).passed and check("cuda:1", [1, 0]).passed
        assert check("cuda:1").passed and check("cuda:1", [1]).passed


def test_outputs_that_cannot_be_joined():
    inputs = rand(4, 6, 3), torch.tensor([6, 5, 3, 2])
    (failure,) = check_replicas(Net(padded), *inputs).failures
    assert failure.rule == "shard-length" and "total_length" in failure.advice
    assert check_replicas(Net(lambda m, x, y: padded(m, x, y, x.size(1))), *inputs).passed
    (failure,) = check_replicas(Net(lambda m, x, y: m.by_batch(x)), rand(5, 6, 3)).failures
    assert (failure.rule, failure.attribute) == ("ungatherable-output", "output[1]")


SCRIPT = """\
import torch
from torch import nn

class ByTime(nn.Module):
    def __init__(self):
        super().__init__()
        self.rnn, self.drop = nn.GRU(3, 3), nn.Dropout()
    def forward(self, x):
        return self.drop(self.rnn(x)[0])

class Weighted(nn.Linear):
    def forward(self, x, weights):
        return torch.stack([row * each for row, each in zip(super().forward(x), weights)])

class Flagged(nn.Linear):
    def forward(self, x, flag=False):
        return super().forward(x)

torch.manual_seed(0)
nn.DataParallel(ByTime().cuda())(torch.randn(6, 4, 3)).sum().backward()
nn.DataParallel(Weighted(3, 3).cuda())(torch.randn(4, 3), [1, 2, 3, 4]).sum().backward()
model = nn.DataParallel(Flagged(3, 3).cuda())
for batch in torch.randn(9, 3).split(4):
    model(batch, flag=True).sum().backward()
model.cuda(1)(torch.randn(4, 3))
"""


def test_a_training_script_shows_all_four(tmp_path):
    (tmp_path / "train.py").write_text(SCRIPT)
    command = [sys.executable, "-m", "dpfix", "run", "--output-format=json", "train.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    assert [(each["rule"], each["line"], each["advice"]) for each in json.loads(done.stdout)] == [
        ("batch-split", 8, BATCH_DIMENSION.remedy),
        ("batch-split", 12, UNSPLIT_LIST.remedy),
        ("small-batch", 24, CAUSES["small-batch"].remedy),
        ("misplaced-model", 25, CAUSES["misplaced-model"].remedy),
    ]
    assert "cuda:0: it is on cuda:1" in done.stdout
