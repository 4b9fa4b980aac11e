import pytest
from workspace import CONTAINER, LOOKUP, LOOKUP_FIXED

BASE = """\
from torch import nn


class Base(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def offset(self, x):
        return x.to(next(self.parameters()).device)
"""
"""Its lookup runs on a replica only because of the subclass."""
SUBCLASS = """\
from {module} import Base


class Net(Base):
    def forward(self, x):
        return self.fc(self.offset(x))
"""


def models(*names):
    return dict.fromkeys(names, LOOKUP)


def test_gitignore(ws):
    ws.git("init", "-q")
    ws.write({".gitignore": "runs/\ntmp_*.py\n/top.py\n", "src/.gitignore": "!tmp_kept.py\nold\n"})
    ws.write(models("top.py", "runs/a.py", "runs/tmp_b.py", "old/c.py", "src/old/d.py"))
    ws.write(models("src/top.py", "src/tmp_x.py", "src/tmp_kept.py", "src/runs/e.py"))
    assert ws.reported(".") == ["old/c.py", "src/tmp_kept.py", "src/top.py"]
    assert ws.reported(".", cwd="src") == ["tmp_kept.py", "top.py"]
    assert ws.reported("runs", "top.py") == ["runs/a.py", "top.py"]


def test_environments_and_build_folders_are_skipped_but_packages_are_not(ws):
    ws.write({"py311/pyvenv.cfg": "", "env/conda-meta/history": ""})
    ws.write(models("py311/a.py", "env/a.py", ".venv/a.py", "build/lib/a.py", "dist/a.py"))
    ws.write(models("lib/site-packages/a.py", ".ipynb_checkpoints/a.py", "notes.txt"))
    real = ["pkg/dist/a.py", "rl/build/a.py", "rl/env/a.py"]
    ws.write({"pkg/__init__.py": "", "rl/build/__init__.py": ""} | models(*real))
    assert ws.reported(".") == real
    assert ws.reported("build", "notes.txt") == ["build/lib/a.py", "notes.txt"]


def test_exclude(ws):
    ws.write(models("pkg/a.py", "pkg/a_pb2.py", "pkg/old/b.py", "other/c.py"))
    assert ws.reported(".", "--exclude=old,*_pb2.py", "--exclude=./other/") == ["pkg/a.py"]
    assert ws.reported("pkg", "--exclude", str(ws.root / "pkg/old")) == ["pkg/a.py", "pkg/a_pb2.py"]
    assert len(ws.reported("../pkg", "--exclude=old", cwd="other")) == 2
    assert ws.reported("pkg/old/b.py", "--exclude=old") == ["pkg/old/b.py"]


def test_each_real_file_once(ws):
    ws.write(models("pkg/net.py"))
    (ws.root / "pkg/alias.py").symlink_to("net.py")
    (ws.root / "pkg/loop").symlink_to(".")
    assert ws.reported(".", "pkg", "pkg/loop", "pkg/../pkg/net.py", "pkg/alias.py") == [
        "pkg/net.py"
    ]


def test_link_out_of_the_given_paths_is_followed_only_when_named(ws):
    ws.write(models("shared/net.py") | {"pkg/__init__.py": ""})
    link = ws.root / "pkg/net.py"
    link.symlink_to("../shared/net.py")
    assert "pkg/net.py" in ws.run("apply", "pkg", status=0).err
    assert ws.read("shared/net.py") == LOOKUP
    assert ws.run("apply", "--diff", "pkg/net.py").out.startswith("--- a/shared/net.py")
    ws.run("apply", "pkg/net.py", status=0)
    assert link.is_symlink() and ws.read("shared/net.py") == LOOKUP_FIXED


@pytest.mark.parametrize(
    ("base", "subclass", "module", "markers"),
    [
        ("pkg/a/base.py", "pkg/b/net.py", "pkg.a.base", ["pkg/__init__.py"]),
        ("src/pkg/base.py", "tools/net.py", "pkg.base", ["src/pkg/__init__.py", "setup.py"]),
        ("base.py", "tools/net.py", "base", ["pyproject.toml"]),
        ("loose/base.py", "loose/net.py", "base", []),
    ],
)
def test_one_file_is_judged_with_its_surroundings(ws, base, subclass, module, markers):
    ws.write({base: BASE} | dict.fromkeys(markers, ""))
    assert ws.findings(base) == []
    ws.write({subclass: SUBCLASS.format(module=module)})
    assert ws.findings(base) == ws.findings(".") != []


def test_excluded_files_are_consulted_but_not_edited(ws):
    excluded = SUBCLASS.format(module="base") + CONTAINER
    ws.write({"base.py": BASE, "net.py": excluded})
    ws.run("apply", ".", "--exclude=net.py", status=0)
    assert ws.read("base.py") != BASE and ws.read("net.py") == excluded


@pytest.mark.parametrize("in_repository", [False, True])
@pytest.mark.parametrize(
    ("patterns", "kept"),
    [
        ("data/**\n!data/x.py\n", ["a.py", "data/x.py"]),
        ("*\n!*/\n!*.py\n", ["a.py", "data/deep/z.py", "data/x.py", "data/y.py"]),
        ("*\n!*/\n!x.py\n", ["data/x.py"]),
        ("data/\n!data/x.py\n", ["a.py"]),
        ("*.py\n!data\n!/a.py  \r\n", ["a.py"]),
    ],
)
def test_patterns_as_git_reads_them(ws, in_repository, patterns, kept):
    if in_repository:
        ws.git("init", "-q")
    ws.write({".gitignore": patterns} | models("a.py", "data/x.py", "data/y.py", "data/deep/z.py"))
    assert ws.reported(".") == kept


def commit(ws, folder, *names):
    ws.git("init", "-q", cwd=folder)
    ws.git("add", "-f", *names, cwd=folder)
    ws.git("-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-qm.", cwd=folder)


def test_tracked_files_in_submodules_nested_repositories_and_worktrees(ws):
    for folder in ("lib", "main", "main/nested"):
        ws.write({f"{folder}/.gitignore": "gen*\n" + "own.py\n" * (folder == "main")})
        ws.write(models(*(f"{folder}/{n}.py" for n in ("gen/kept", "gen/new", "own", "gone"))))
        commit(ws, folder, ".gitignore", "gen/kept.py", "gone.py", *["own.py"] * (folder == "lib"))
        (ws.root / folder / "gone.py").unlink()
    ws.git("worktree", "add", "-q", "../other", cwd="main")
    ws.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "../lib", cwd="main")
    ws.write(models("other/gen/new.py", "main/lib/gen/new.py"))
    ws.env["GIT_INDEX_FILE"] = str(ws.root / "main/.git/index")  # As in a hook.
    inner = ["lib/gen/kept.py", "lib/gone.py", "lib/own.py", "nested/gen/kept.py", "nested/own.py"]
    assert ws.reported(".", cwd="main", status=1) == ["gen/kept.py", *inner]
    assert ws.reported("other") == ["other/gen/kept.py", "other/gone.py"]


@pytest.mark.parametrize("pattern", ["runs/", "runs/**", "*"])
def test_named_folder_is_processed_though_git_ignores_it(ws, pattern):
    ws.git("init", "-q")
    ws.write({".gitignore": pattern} | models("runs/a/b/net.py"))
    assert ws.reported(".") == []
    assert ws.reported("runs") == ws.reported("runs/a/b") == ["runs/a/b/net.py"]


@pytest.mark.parametrize("why", ["cannot run git", "fatal:"])
def test_patterns_stand_in_for_git_and_that_is_said(ws, why):
    ws.write({".gitignore": "gen.py\n"} | models("gen.py", "net.py", "mine.py"))
    commit(ws, ".", "gen.py")
    ws.write({".git/info/exclude": "mine.py\n"})
    if why == "fatal:":
        ws.write({".git/config": "[core]\nrepositoryformatversion = 99\n"})
    else:
        ws.env["PATH"] = str(ws.root / "nowhere")
    assert ws.reported(".") == ["net.py"]
    assert f"skips tracked files too in these repositories:\n  .: {why}" in ws.run("check", ".").err


def test_exclude_can_take_a_file_back(ws):
    ws.write(models("old/a.py", "old/kept.py"))
    assert ws.reported(".", "--exclude=old/,!old/kept.py") == ["old/kept.py"]
