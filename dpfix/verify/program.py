"""`dpfix run`: the user's own program on two simulated GPUs. Importing this needs no torch."""

from __future__ import annotations

import atexit
import gc
import os
import runpy
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, NoReturn
from unittest.mock import patch

from dpfix.errors import UsageError
from dpfix.report.streams import Stream
from dpfix.report.summary import plural
from dpfix.verify import findings
from dpfix.verify.options import Options
from dpfix.verify.records import Record
from dpfix.verify.results import CannotVerify
from dpfix.verify.versions import require_torch

if TYPE_CHECKING:
    from dpfix.verify.observer import Observer


_THROWN_AWAY = "the program's changes to files were thrown away; --allow-writes keeps them"
_NO_MODEL = (
    "no model ran on replicas. The program must call an nn.DataParallel with a batch of at least 2 "
    "on both GPUs. --every-model also tries the models that it does not wrap"
)


class Program(NamedTuple):
    name: str
    is_module: bool
    arguments: Sequence[str]
    calls: int | None
    every_model: bool
    allow_writes: bool


def run(program: Program, options: Options) -> int:
    """Return 0 if models ran and nothing was seen, 1 for findings, and 2 if nothing is known."""
    if not (program.is_module or os.path.exists(program.name)):
        raise UsageError(f"{program.name}: no such file")
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # The simulation needs torch to find no real GPU.
    if options.mode != "check":
        from dpfix.verify.fixing.command import fix_one

        file = None if program.is_module else program.name
        return fix_one(program.name, file, partial(record, program), options)
    try:
        require_torch("run")
    except CannotVerify as error:
        raise UsageError(str(error)) from None
    from dpfix.verify import overlay

    here, err = os.getcwd(), Stream(findings.apart(sys.stderr))
    # The process ends with the overlay still in place, so nothing of the program outlives that.
    with ExitStack() as lasting, findings.output(options.output_file) as out:
        shadows = None if program.allow_writes else lasting.enter_context(overlay.overlaid())
        observer, problem = _observe(program, lasting)
        os.chdir(here)
        outcome = findings.outcome_of(observer.failures.values(), program.name)
        findings.show(outcome, options.output_format, out)
        lasting = lasting.pop_all()
    if shadows:
        overlay.discard(shadows)
        if shadows.shadowed:
            observer.notes[_THROWN_AWAY] = None
    os._exit(_conclude(observer, problem, err))


def record(program: Program, turns: int | None) -> Record:
    """One run for `--fix`, in a process of its own that ends afterwards."""
    from dpfix.verify.recording import recording

    lasting = ExitStack()
    with recording() as recorder:
        observer, problem = _observe(program, lasting, turns)
    has_ended_badly = problem or observer.has_crashed
    if not (problem or observer.failures or observer.models):
        problem = _NO_MODEL
    made = recorder.record(observer.failures.values(), observer.notes, problem)
    return made._replace(calls=None if has_ended_badly else observer.last_turn)


def _observe(
    program: Program, lasting: ExitStack, turns: int | None = None
) -> tuple[Observer, str]:
    """What was seen of the models, and what else went wrong."""
    from dpfix.verify import pretend_cuda
    from dpfix.verify.checks import two_devices
    from dpfix.verify.observer import Observer
    from dpfix.verify.simulation import SimulatedDevices

    devices = SimulatedDevices()
    observer = Observer(devices, program.calls, program.every_model, turns)
    if not program.allow_writes:
        lasting.enter_context(pretend_cuda.saving_devices())
    lasting.enter_context(two_devices(devices))
    lasting.enter_context(observer.installed())
    with patch.object(os, "_exit", partial(_exit_gently, os.getpid(), os._exit)):
        problem = _run_to_the_end(program, observer)
        _wind_down(waits=not (problem or observer.has_enough))
    return observer, problem


def _exit_gently(own_id: int, real: Callable[[int], NoReturn], status: int) -> NoReturn:
    """`os._exit` would drop the findings. A forked worker needs the real one."""
    if os.getpid() != own_id:
        real(status)
    raise SystemExit(status)


def _wind_down(*, waits: bool) -> None:
    """What Python does after a program's last line, which may still save files or train."""
    with suppress(KeyboardInterrupt):
        for thread in threading.enumerate() if waits else ():
            is_pooled = thread.name.startswith("ThreadPoolExecutor")  # It waits for more work.
            if not (thread.daemon or is_pooled or thread is threading.current_thread()):
                thread.join()
        atexit._run_exitfuncs()
        gc.collect()
    for stream in filter(None, (sys.stdout, sys.stderr, sys.__stdout__)):
        with suppress(Exception):  # The program may have put anything there.
            stream.flush()


def _run_to_the_end(program: Program, observer: Observer) -> str:
    """What went wrong that is no finding, if anything did."""
    from dpfix.verify.explanations import explain

    sys.argv = [program.name, *program.arguments]
    folder = os.getcwd() if program.is_module else os.path.dirname(os.path.realpath(program.name))
    sys.path[0] = folder
    try:
        if program.is_module:
            runpy.run_module(program.name, run_name="__main__", alter_sys=True)
        else:
            runpy.run_path(os.path.abspath(program.name), run_name="__main__")
    except KeyboardInterrupt:
        pass
    except SystemExit as end:
        if isinstance(end.code, str):
            print(end.code, file=sys.stderr)
        if end.code and not observer.has_enough:
            return f"the program exited with status {end.code if isinstance(end.code, int) else 1}"
    except BaseException as error:
        if observer.has_enough:  # It caught the interrupt, and went on as if training had ended.
            return ""
        _print_traceback(error)
        if not (failure := explain(error, observer.has_scalars)):
            return f"the program failed by itself, with {type(error).__name__}"
        observer.add(failure)
        observer.has_crashed = True
    return ""


def _print_traceback(error: BaseException) -> None:
    """As Python would, without the frames of dpfix."""
    report = traceback.TracebackException.from_exception(error)
    ours = (os.path.dirname(os.path.dirname(__file__)) + os.sep, "<frozen runpy>", runpy.__file__)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(ours)]
    print("".join(report.format()), end="", file=sys.stderr)


def _conclude(observer: Observer, problem: str, err: Stream) -> int:
    for note in observer.notes:
        err.line(err.style(f"note: {note}", "yellow"))
    found, models = len(observer.failures), len(observer.models)
    if not (problem or found or models):
        problem = _NO_MODEL
    if problem:
        err.error(problem)
    if found or models:
        ran = f"{plural(models, 'model')} ran on two simulated GPUs"
        result = plural(found, "finding") if found else "no findings"
        err.line(
            err.style(f"{ran}, in {plural(observer.calls, 'wrapped call')}: {result}.", "bold")
        )
    return 1 if found else 2 if problem else 0
