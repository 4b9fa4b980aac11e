"""The contract is only worth its name if unsound rewrites fail it."""

import pytest
from contract import check_contract

BEFORE = """\
import torch
from torch import nn

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(3, 3)
        self.layers = [self.fc]

    def forward(self, x):
        return self.layers[0](x.to(self.fc.weight))

def build():
    return Net()

def inputs():
    return (torch.randn(4, 3),)

def check(model):
    assert len(model.layers) == 1, "a caller broke"
"""
SOUND = BEFORE.replace("self.layers[0](", "self.fc(")


def contract(folder, before, after):
    (folder / "before.py").write_text(before)
    (folder / "after.py").write_text(after)
    check_contract(folder / "before.py", folder / "after.py")


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        (SOUND, SOUND, "mark it BENIGN"),
        (BEFORE, BEFORE, "should replicate"),
        (BEFORE, BEFORE.replace("[self.fc]", "nn.ModuleList([self.fc])"), "keys changed"),
        (BEFORE + "ADDS_KEYS = True", SOUND, "no key was added"),
        (BEFORE, SOUND.replace("return self.fc", "return -self.fc"), "train mode"),
        (BEFORE, SOUND.replace("self.fc.weight", "self.fc.weight.device, torch.float"), "float64"),
        (BEFORE, SOUND.replace("x.to(self.fc.weight)", "x"), "inputs on the host"),
        (BEFORE, SOUND.replace("[self.fc]", "[]"), "a caller broke"),
        (
            BEFORE,
            SOUND.replace("[self.fc]", "[self.fc]; self.n = 1").replace("x.to", "(self.n * x).to"),
            "an old pickle",
        ),
        (SOUND + "BENIGN = True", SOUND.replace("x.to", "(lambda: x)().to"), "TorchScript"),
        (BEFORE, SOUND.replace("x.to", "(print() or x).to"), "torch.compile"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_an_unsound_rewrite_fails(tmp_path, before, after, message):
    with pytest.raises(AssertionError, match=message):
        contract(tmp_path, before, after)
