"""The pool, and runs that are cut short."""

import subprocess

import pytest
from workspace import CONTAINER, EVERY_RUN_IS_LARGE, LOOKUP, LOOKUP_FIXED, LOST_STATE

NAMES = [f"net{n:02}.py" for n in range(20)]


def in_worker_on(pattern, action):
    return f"""{EVERY_RUN_IS_LARGE}
import os, pathlib, signal
from dpfix.transforms import driver
find = driver.find
def sabotaged(project, module, settings):
    if pathlib.Path(module.file.path).match({pattern!r}):
        {action}
    return find(project, module, settings)
driver.find = sabotaged
"""


def assert_only_left(ws, left):
    """Those files are as they were, the others are rewritten, and a rerun finishes the job."""
    assert ws.snapshot() == {n: (LOOKUP if n in left else LOOKUP_FIXED).encode() for n in NAMES}
    ws.run("apply", ".", status=0)
    assert ws.snapshot() == dict.fromkeys(NAMES, LOOKUP_FIXED.encode())


@pytest.fixture
def zoo(ws):
    ws.write(dict.fromkeys(NAMES, LOOKUP))
    return ws


def test_output_is_the_same_for_any_jobs_and_without_shortcuts(zoo):
    zoo.write({"a.py": CONTAINER, "b.py": LOST_STATE, "big.py": "# padding\n" * 120_000})
    spawn = "import multiprocessing\nmultiprocessing.set_start_method('spawn')"
    runs = [
        zoo.run("apply", "--diff", ".", f"--jobs={jobs}", prelude=prelude, status=1)
        for jobs, prelude in [(1, ""), (3, ""), (2, spawn)]
    ]
    zoo.env["DPFIX_SHORTCUTS"] = "0"
    runs.append(zoo.run("apply", "--diff", ".", status=1))
    assert len({(run.stdout, run.stderr) for run in runs}) == 1
    assert runs[0].out.count("+++ ") == len(NAMES) + 1


def test_large_run_still_parses_named_files_whole(ws):
    ws.write({"named.py": "print 'hello'\n", "pkg/net.py": LOOKUP})
    error = ws.run("check", "named.py", "pkg", prelude=EVERY_RUN_IS_LARGE, status=2).err
    assert "named.py: syntax error" in error


def test_killed_worker_loses_only_its_file(zoo):
    prelude = in_worker_on("net01.py", "os.kill(os.getpid(), signal.SIGKILL)")
    error = zoo.run("apply", ".", "--jobs=2", prelude=prelude, status=2).err
    assert "net01.py: the worker process on this file was killed by signal 9" in error
    assert_only_left(zoo, ["net01.py"])


def test_large_workers_are_replaced_without_losing_a_file(zoo):
    prelude = in_worker_on("*.py", "os.write(1, b'%d ' % os.getpid())")
    prelude += "from dpfix import workers\nworkers.memory_mb, workers.GROWTH_MB = lambda: 0, 0"
    workers = zoo.run("apply", ".", "--jobs=2", prelude=prelude, status=0).out.split()
    assert len(set(workers)) == len(NAMES)
    assert_only_left(zoo, [])


@pytest.mark.parametrize(("memory_mb", "count"), [(1000, 1), (6000, 3), (64_000, 4)])
def test_no_more_workers_start_than_the_memory_holds(zoo, memory_mb, count):
    prelude = in_worker_on("*.py", "os.write(1, b'%d ' % os.getpid())")
    prelude += "from dpfix import workers\n"
    prelude += f"workers.cores, workers.memory_mb = lambda: 4, lambda: {memory_mb}"
    assert len(set(zoo.run("apply", ".", prelude=prelude, status=0).out.split())) == count


def test_ctrl_c_during_the_analysis(zoo):
    prelude = in_worker_on("net09.py", "os.kill(os.getppid(), signal.SIGINT); signal.pause()")
    assert "Interrupted" in zoo.run("apply", ".", "--jobs=2", prelude=prelude, status=130).err
    assert_only_left(zoo, NAMES)


def test_workers_end_with_a_killed_parent(zoo):
    """The run returns only once every process has closed its output."""
    prelude = in_worker_on("net09.py", "os.kill(os.getppid(), signal.SIGKILL)")
    zoo.run("apply", ".", "--jobs=3", prelude=prelude, status=-9)
    assert_only_left(zoo, NAMES)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_interrupt_in_the_middle_of_a_write(zoo, name):
    prelude = f"""
import os, signal
calls = []
os.fsync = lambda _: calls.append(1) or len(calls) < 4 or signal.raise_signal(signal.{name})
"""
    zoo.run("apply", ".", prelude=prelude, status=130)
    assert_only_left(zoo, NAMES[3:])


@pytest.mark.parametrize("call", ["fsync", "replace"])
def test_interrupt_names_the_written_files_with_their_warnings(ws, call):
    ws.write(dict.fromkeys(["a.py", "b.py", "c.py"], CONTAINER))
    prelude = f"""
import os, signal
calls, real = [], os.{call}
def interrupted(*args):
    calls.append(real(*args))
    if len(calls) == {3 if call == "fsync" else 2}:
        signal.raise_signal(signal.SIGINT)
os.{call} = interrupted
"""
    error = ws.run("apply", ".", prelude=prelude, status=130).err
    assert "already rewritten:\n  a.py\n  b.py\n" in error and "c.py" not in error
    assert "do not load:\n  a.py: Stack.layers\n  b.py: Stack.layers\n" in error


@pytest.mark.parametrize("module", ["typer", "dpfix.errors", "dpfix.engine"])
def test_ctrl_c_during_imports(ws, module):
    prelude = f"""
import signal, sys
def hook(event, args):
    if event == "import" and args[0] == {module!r}:
        signal.raise_signal(signal.SIGINT)
sys.addaudithook(hook)
"""
    ws.run("check", ".", prelude=prelude, status=130)


@pytest.mark.parametrize(
    ("line", "status", "said"),
    [
        ('"$@" check - <&-', 2, "cannot read stdin"),
        ('"$@" check - 0>/dev/null', 2, "cannot read stdin"),
        ('"$@" apply -i . <&-', 1, "0 findings rewritten"),
        ('"$@" check . >&-', 1, "1 finding"),
        ('"$@" apply . <&- >&- 2>&-', 0, ""),
        ('"$@" rule >&-', 0, ""),
        ('mkdir gone; cd gone; rmdir ../gone; "$@" check .', 2, "working directory has been"),
        ('mkdir gone; cd gone; rmdir ../gone; "$@" verify .', 2, "working directory has been"),
        ('mkdir gone; cd gone; rmdir ../gone; "$@" --version', 0, ""),
    ],
)
def test_closed_streams_and_a_deleted_working_directory(ws, line, status, said):
    ws.write({"net.py": LOOKUP})
    command = ["sh", "-c", line, "sh", *ws.command()]
    done = subprocess.run(command, cwd=ws.root, env=ws.env, capture_output=True, text=True)
    assert "Traceback" not in done.stderr and said in done.stderr
    assert done.returncode == status
