"""Commands and options. Each command imports what it needs, so that `--help` starts quickly."""

import gc
import os
import sys

try:
    from enum import Enum
    from typing import Annotated, Literal

    import typer

    from dpfix import __version__
    from dpfix.errors import UsageError
except KeyboardInterrupt:  # The console script imports this module before `main` can catch it.
    sys.exit(130)

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class OutputFormat(str, Enum):
    full = "full"
    concise = "concise"
    json = "json"
    github = "github"
    sarif = "sarif"


Paths = Annotated[
    list[str], typer.Argument(metavar="PATH", help="Files and folders, or - for stdin.")
]
Select = Annotated[list[str] | None, typer.Option(metavar="RULE", help="Run only these rules.")]
Ignore = Annotated[list[str] | None, typer.Option(metavar="RULE", help="Switch these rules off.")]
Exclude = Annotated[
    list[str] | None,
    typer.Option(metavar="PATTERN", help="Skip what matches, in the syntax of .gitignore."),
]
Entry = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Another method that runs on replicas, such as generate."),
]
RegisteredLists = Annotated[
    str | None,
    typer.Option(
        metavar="FORM",
        help="For lists of already registered modules: by-name (the default) keeps checkpoint "
        "keys, and module-list gives a plain nn.ModuleList.",
    ),
]
UnsafeFixes = Annotated[
    bool | None,
    typer.Option(
        "--unsafe-fixes/--no-unsafe-fixes", help="Also make fixes that change what one device does."
    ),
]
Jobs = Annotated[
    int | None,
    typer.Option(
        "--jobs", "-j", metavar="N", help="Processes for a large run. Default: one for each core."
    ),
]
Format = Annotated[OutputFormat, typer.Option(help="How findings are printed.")]
Statistics = Annotated[
    bool, typer.Option("--statistics", help="Add counts by rule and by top-level folder.")
]
StdinFilename = Annotated[
    str | None, typer.Option(metavar="PATH", help="Where the source on stdin belongs.")
]
ProvedFix = Annotated[
    bool, typer.Option("--fix", help="Rewrite what the run shows, and write what a rerun proves.")
]
ProvedDiff = Annotated[
    bool, typer.Option("--diff", help="Like --fix, but print a unified diff and write nothing.")
]


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"dpfix {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Make PyTorch models survive nn.DataParallel.

    Exit status: 0 if nothing is left, 1 if findings remain or --diff would change something, 2 for
    bad usage or a file that could not be processed.
    """


@app.command()
def check(
    context: typer.Context,
    paths: Paths,
    select: Select = None,
    ignore: Ignore = None,
    exclude: Exclude = None,
    entry: Entry = None,
    registered_lists: RegisteredLists = None,
    unsafe_fixes: UnsafeFixes = None,
    jobs: Jobs = None,
    output_format: Format = OutputFormat.full,
    statistics: Statistics = False,
    stdin_filename: StdinFilename = None,
) -> None:
    """Report what would break on a replica."""
    from dpfix.command import Request, run

    request = Request("check", paths, output_format.value, statistics, stdin_filename)
    raise typer.Exit(run(request, _lasting_options(context)))


@app.command()
def apply(
    context: typer.Context,
    paths: Paths,
    diff: Annotated[
        bool, typer.Option("--diff", "--dry-run", help="Write nothing, and print a unified diff.")
    ] = False,
    interactive: Annotated[
        bool, typer.Option("--interactive", "-i", help="Show each fix and ask before making it.")
    ] = False,
    select: Select = None,
    ignore: Ignore = None,
    exclude: Exclude = None,
    entry: Entry = None,
    registered_lists: RegisteredLists = None,
    unsafe_fixes: UnsafeFixes = None,
    jobs: Jobs = None,
    output_format: Format = OutputFormat.full,
    statistics: Statistics = False,
    stdin_filename: StdinFilename = None,
) -> None:
    """Rewrite files in place, and report what is left."""
    from dpfix.command import Request, run

    request = Request(
        "diff" if diff else "apply",
        paths,
        output_format.value,
        statistics,
        stdin_filename,
        interactive,
    )
    raise typer.Exit(run(request, _lasting_options(context)))


@app.command(context_settings={"ignore_unknown_options": True})  # A traceback may begin with "--".
def rule(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME | ERROR]", help="A rule to explain, an error's text, or - for stdin."
        ),
    ] = None,
) -> None:
    """List the rules, explain one, or find the causes of an error message."""
    from dpfix.report import rules

    if words:
        raise typer.Exit(rules.look_up(" ".join(words)))
    rules.print_list()


@app.command()
def verify(
    targets: Annotated[
        list[str],
        typer.Argument(
            metavar="TARGET | PATH...",
            help="A function or class that builds the model, as model.py:build or "
            "pkg.module:Net; or files and folders, for every model in them.",
        ),
    ],
    inputs: Annotated[
        str | None,
        typer.Option(metavar="FUNCTION", help="A function that returns the arguments of forward."),
    ] = None,
    shapes: Annotated[
        list[str] | None,
        typer.Option(
            "--input",
            metavar="SHAPE",
            help="A random input such as 4x3x224x224, with an optional dtype. Repeatable.",
        ),
    ] = None,
    dim: Annotated[
        int | None,
        typer.Option(metavar="N", help="The batch's dimension. Default: the wrapper's, or 0."),
    ] = None,
    fix: ProvedFix = False,
    diff: ProvedDiff = False,
    output_format: Format = OutputFormat.full,
    recipes: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="For paths: a Python file with arguments and inputs."),
    ] = None,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", min=1, help="For paths: the time for each model.")
    ] = 60,
    memory: Annotated[
        int, typer.Option(metavar="MB", min=1, help="For paths: the memory for each model.")
    ] = 4000,
    jobs: Jobs = None,
) -> None:
    """Run a model, or all in a folder, on two devices, real or simulated."""
    from dpfix.verify.options import Options

    gc.enable()  # The user's model runs here, and its tensors are large.
    mode = _mode(fix, diff)
    options = Options(mode, output_format.value, None, dim, jobs, timeout, memory, recipes)
    if all(os.path.exists(target) or ":" not in target for target in targets):
        if inputs or shapes:
            raise UsageError(f"{targets[0]}: with inputs, name one model, as FILE.py:NAME")
        from dpfix.verify.zoo import command as zoo

        raise typer.Exit(zoo.run(targets, options))
    if len(targets) > 1:
        raise UsageError("give one model as FILE.py:NAME, or else only files and folders")
    for name in ("recipes", "timeout", "memory"):
        if getattr(options, name) != getattr(Options(), name):
            raise UsageError(f"--{name} is for files and folders, and {targets[0]} is one model")
    from dpfix.verify import command

    raise typer.Exit(command.run(command.Model(targets[0], inputs, shapes or []), options))


@app.command(context_settings={"allow_interspersed_args": False, "ignore_unknown_options": True})
def run(
    command: Annotated[
        list[str],
        typer.Argument(metavar="SCRIPT | -m MODULE [ARGS]...", help="As you would give python."),
    ],
    calls: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Stop after this many wrapped calls.")
    ] = None,
    every_model: Annotated[
        bool, typer.Option("--every-model", help="Also try the models that are not wrapped.")
    ] = False,
    allow_writes: Annotated[
        bool, typer.Option("--allow-writes", help="Let the program change files.")
    ] = False,
    fix: ProvedFix = False,
    diff: ProvedDiff = False,
    output_format: Format = OutputFormat.full,
    output_file: Annotated[
        str | None, typer.Option(metavar="PATH", help="Write the findings here, not to stdout.")
    ] = None,
) -> None:
    """Run your own program on two simulated GPUs."""
    from dpfix.verify import program
    from dpfix.verify.options import Options

    is_module = command[0] == "-m"
    if not command[is_module:] or command[is_module].startswith("-"):
        raise UsageError(f"expected a script or -m MODULE, not {' '.join(command[:2])}")
    if allow_writes and (fix or diff):
        raise UsageError("--allow-writes cannot go with a fix: each rerun needs the same files")
    gc.enable()
    name, *arguments = command[is_module:]
    chosen = program.Program(name, is_module, arguments, calls, every_model, allow_writes)
    raise typer.Exit(
        program.run(chosen, Options(_mode(fix, diff), output_format.value, output_file))
    )


def _mode(fix: bool, diff: bool) -> Literal["check", "diff", "apply"]:
    return "diff" if diff else "apply" if fix else "check"


def _lasting_options(context: typer.Context) -> dict[str, object]:
    """The options that `[tool.dpfix]` also has, under its keys. Lists may hold commas."""
    given = context.params
    options = {k: given[k.replace("-", "_")] for k in ("jobs", "registered-lists", "unsafe-fixes")}
    for key in ("select", "ignore", "exclude", "entry"):
        if given[key]:
            options[key] = [part.strip() for part in ",".join(given[key]).split(",") if part]
    return options


def main() -> None:
    gc.disable()  # Syntax trees live until the end, so collecting would only scan them.
    # In this order each takes its own descriptor, which a source file would otherwise get.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
            os.set_inheritable(getattr(sys, name).fileno(), True)
    try:
        app(prog_name="dpfix")
    except KeyboardInterrupt:
        sys.exit(130)
    except UsageError as error:
        _fail(str(error))
    except FileNotFoundError:
        try:
            os.getcwd()
        except FileNotFoundError:
            _fail("the working directory has been deleted. Change to one that exists")
        raise


def _fail(message: str) -> None:
    from dpfix.report.streams import Stream

    try:
        Stream(sys.stderr).error(message)
    finally:  # Even if stderr cannot be written.
        sys.exit(2)
