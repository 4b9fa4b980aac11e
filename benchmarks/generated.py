"""Inputs of a chosen size. Each function returns the number of hazards that it wrote."""

from pathlib import Path

_HEADER = """\
import torch
from torch import nn


class Net{index}(nn.Module):
    def __init__(self, width):
        super().__init__()
"""
_ATTRIBUTES = """\
        self.layers_{i} = [nn.Linear(width, width) for _ in range(2)]
        self.step_{i} = self._step_{i}
"""
_METHOD = """
    def _step_{i}(self, x):
        for layer in self.layers_{i}:
            x = layer(x)
        return x + torch.ones(1, dtype=next(self.parameters()).dtype, device=x.device)
"""
_HAZARDS_PER_METHOD = 3
_CLEAN = """\
        self.layer = nn.Linear(width, width)

    def forward(self, x):
        return torch.relu(self.layer(x))
"""
_FORWARD = """
    def forward(self, x):
{steps}        return x
"""
_SCRIPT = """\
import torch
from model import Net0

model = torch.nn.DataParallel(Net0(4))
optimizer = torch.optim.Adam(model.parameters())
"""


def clean_file(folder: Path) -> int:
    _write(folder / "model.py", _HEADER.format(index=0) + _CLEAN)
    return 0


def many_files(folder: Path, files: int) -> int:
    """A package that exports one small model from each file."""
    for index in range(files):
        _write(folder / "models" / f"net_{index}.py", _model(index, methods=1))
    exports = "".join(f"from .net_{index} import Net{index}\n" for index in range(files))
    _write(folder / "models" / "__init__.py", exports)
    return files * _HAZARDS_PER_METHOD


def _model(index: int, methods: int) -> str:
    def repeated(template: str) -> str:
        return "".join(template.format(i=i) for i in range(methods))

    return (
        _HEADER.format(index=index)
        + repeated(_ATTRIBUTES)
        + repeated(_METHOD)
        + "\n    def forward(self, x):\n"
        + repeated("        x = self.step_{i}(x)\n")
        + "        return x\n"
    )


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def small_projects(folder: Path, projects: int) -> int:
    """Each has the same names for its files, its class and its attributes."""
    for index in range(projects):
        _write(folder / f"paper_{index}" / "model.py", _model(0, methods=1))
        _write(folder / f"paper_{index}" / "train.py", _SCRIPT)
    return projects * _HAZARDS_PER_METHOD


def importing_modules(folder: Path, files: int) -> int:
    """Each imports the package that exports them all."""
    hazards = many_files(folder, files)
    for index in range(files):
        path = folder / "models" / f"net_{index}.py"
        _write(
            path, f"import models\n{path.read_text()}\n\ndef build():\n    return models.Net0(4)\n"
        )
    return hazards


def many_classes(folder: Path, classes: int) -> int:
    others = (_model(index, methods=1).partition("import nn\n")[2] for index in range(1, classes))
    _write(folder / "model.py", _model(0, methods=1) + "".join(others))
    return classes * _HAZARDS_PER_METHOD


def many_tensors(folder: Path, tensors: int) -> int:
    stores = "".join(f"        self.shift_{i} = torch.ones(width)\n" for i in range(tensors))
    steps = "".join(f"        x = x + self.shift_{i}\n" for i in range(tensors))
    _write(folder / "model.py", _HEADER.format(index=0) + stores + _FORWARD.format(steps=steps))
    return tensors


def many_branches(folder: Path, branches: int) -> int:
    """Each may rebind the tensor that meets the input in the end."""
    store = "        self.width, self.shift = width, torch.ones(width)\n"
    steps = "".join(
        f"        if self.width > {i}:\n            t = t * 2\n" for i in range(branches)
    )
    steps = f"        t = self.shift\n{steps}        x = x + t\n"
    _write(folder / "model.py", _HEADER.format(index=0) + store + _FORWARD.format(steps=steps))
    return 1
