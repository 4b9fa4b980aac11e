"""What a released dpfix rewrote stays as it is. The folders hold each form that it wrote."""

from pathlib import Path

import pytest
from contract import assert_passes

from dpfix.api import fix_source

FILES = sorted((Path(__file__).parent / "released").glob("*/*.py"))
NEW_CODE = """

class Later(nn.Module):
    def __init__(self):
        super().__init__()
        self.a, self.b = nn.Linear(4, 4), nn.Linear(4, 4)
        self.both = [self.a, self.b]

    def forward(self, x):
        x = x + sum(p.sum() for p in self.parameters())
        return self.both[0](x) + sum(p.sum() for _, p in self.named_parameters())


def build():
    return Later()


def inputs():
    return (torch.randn(4, 4),)
"""


@pytest.fixture(params=FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def source(request):
    return request.param.read_text(encoding="utf-8")


def test_it_is_left_alone(source):
    result = fix_source(source)
    assert result.findings == ()
    assert result.source == source


def test_new_code_beside_it_is_fixed(source, tmp_path):
    result = fix_source(source + NEW_CODE)
    assert [finding.fixable for finding in result.findings] == [True] * 3
    (tmp_path / "model.py").write_text(result.source, encoding="utf-8")
    assert_passes(tmp_path / "model.py")
