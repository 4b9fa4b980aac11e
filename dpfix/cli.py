"""Commands and options. Each command imports what it needs, so that `--help` starts quickly."""

import gc
import sys
from enum import Enum
from typing import Annotated

import typer

from dpfix import __version__
from dpfix.errors import UsageError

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
Jobs = Annotated[
    int | None,
    typer.Option(
        "--jobs", "-j", metavar="N", help="Processes for a large run. Default: all cores."
    ),
]
Format = Annotated[OutputFormat, typer.Option(help="How findings are printed.")]
Statistics = Annotated[
    bool, typer.Option("--statistics", help="Add counts by rule and by top-level folder.")
]
StdinFilename = Annotated[
    str | None, typer.Option(metavar="PATH", help="Where the source on stdin belongs.")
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


@app.command()
def rule(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="A rule to explain.")] = None,
) -> None:
    """List the rules, or explain one."""
    from dpfix.report import rules

    if name is None:
        rules.print_list()
    else:
        rules.print_explanation(name)


@app.command()
def verify(
    target: Annotated[
        str,
        typer.Argument(
            metavar="TARGET",
            help="A function or class that builds the model: model.py:build or pkg.module:Net.",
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
    output_format: Format = OutputFormat.full,
) -> None:
    """Run a model on two devices, real or simulated."""
    from dpfix.verify import command

    gc.enable()  # The user's model runs here, and its tensors are large.
    raise typer.Exit(command.run(target, inputs, shapes or [], dim, output_format.value))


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
    output_format: Format = OutputFormat.full,
    output_file: Annotated[
        str | None, typer.Option(metavar="PATH", help="Write the findings here, not to stdout.")
    ] = None,
) -> None:
    """Run your own program on two simulated GPUs."""
    from dpfix.verify import program

    is_module = command[0] == "-m"
    if not command[is_module:] or command[is_module].startswith("-"):
        raise UsageError(f"expected a script or -m MODULE, not {' '.join(command[:2])}")
    gc.enable()
    chosen = program.Program(command[is_module], is_module, command[is_module + 1 :])
    options = program.Options(calls, every_model, allow_writes, output_format.value, output_file)
    program.run(chosen, options)


def _lasting_options(context: typer.Context) -> dict[str, object]:
    """The options that `[tool.dpfix]` also has, under its keys. Lists may hold commas."""
    given = context.params
    options = {"jobs": given["jobs"], "registered-lists": given["registered_lists"]}
    for key in ("select", "ignore", "exclude", "entry"):
        if given[key]:
            options[key] = [part.strip() for part in ",".join(given[key]).split(",") if part]
    return options


def main() -> None:
    gc.disable()  # Syntax trees live until the end, so collecting would only scan them.
    try:
        app(prog_name="dpfix")
    except UsageError as error:
        from dpfix.report.streams import Stream

        Stream(sys.stderr).error(str(error))
        sys.exit(2)
