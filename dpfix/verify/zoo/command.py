"""`dpfix verify PATH...`, from the options to the exit status. Importing this imports no torch."""

import os
import signal
import sys
from collections.abc import Sequence

from dpfix import config
from dpfix.errors import UsageError
from dpfix.report import faults
from dpfix.report.streams import Stream
from dpfix.sources.discovery import discover
from dpfix.sources.paths import common_folder
from dpfix.verify.options import Options
from dpfix.verify.results import CannotVerify
from dpfix.verify.versions import require_torch
from dpfix.verify.zoo.finding import Found, find


def run(paths: Sequence[str], options: Options) -> int:
    """Return 1 if a model failed or `--diff` has changes, 2 if none could be run, and else 0."""
    for path in paths:
        if not os.path.exists(path):
            raise UsageError(f"{path}: no such file or folder. Name one model as FILE.py:NAME")
    if not hasattr(os, "fork"):
        raise UsageError("verifying a folder needs `fork`. Name one model as FILE.py:NAME")
    stored = config.load(common_folder(paths), {"jobs": options.jobs})
    models, recipes = config.load_recipes(common_folder(paths))
    if (recipes := options.recipes or recipes) and not os.path.isfile(recipes):
        raise UsageError(f"{recipes}: no such file of recipes")
    recipes = recipes and os.path.realpath(recipes)
    options = options._replace(jobs=stored.jobs, recipes=recipes)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        found = _find(paths, stored, recipes)
        require_torch("verify")
        from dpfix.verify.zoo import session

        return session.run(found, models, paths, options)
    except CannotVerify as error:
        raise UsageError(str(error)) from error
    except KeyboardInterrupt:
        Stream(sys.stderr).line("\nInterrupted.")
        return 130


def _find(paths: Sequence[str], stored: config.Config, recipes: str | None) -> Found:
    selection = discover(paths, stored.exclusions)
    found = find(target for target in selection.targets if target.path != recipes)
    found.unread.update((each.name, faults.describe(why)) for each, why in selection.unreadable)
    return found
