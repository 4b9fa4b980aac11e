"""`dpfix verify PATH...`, from the options to the exit status. Importing this imports no torch."""

import os
import signal
import sys
from collections.abc import Sequence
from functools import cache

from dpfix import config
from dpfix.errors import UsageError
from dpfix.report import faults, summary
from dpfix.report.streams import Stream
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
    configs = config.Configs({"jobs": options.jobs})
    options = options._replace(jobs=configs.at(common_folder(paths)).jobs)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        found = _find(paths, configs, options.recipes)
        require_torch("verify")
        return _survey(found, configs, paths, options)
    except CannotVerify as error:
        raise UsageError(str(error)) from error
    except KeyboardInterrupt:
        Stream(sys.stderr).line("\nInterrupted.")
        return 130


def _find(paths: Sequence[str], configs: config.Configs, recipes: str | None) -> Found:
    selection = configs.discover(paths)
    summary.print_unlisted(selection.unlisted, Stream(sys.stderr))
    stored = {configs.of(target.path).recipes for target in selection.targets}
    files = {_recipes_file(each) for each in ([recipes] if recipes else stored)}
    found = find(target for target in selection.targets if target.path not in files)
    found.unread.update((each.name, faults.describe(why)) for each, why in selection.unreadable)
    return found


def _recipes_file(path: str | None) -> str | None:
    if path and not os.path.isfile(path):
        raise UsageError(f"{path}: no such file of recipes")
    return path and os.path.realpath(path)


def _survey(found: Found, configs: config.Configs, paths: Sequence[str], options: Options) -> int:
    """Each model takes its recipe from the configuration nearest to its file."""
    from dpfix.verify.zoo import recipes, session

    nearest = {model: configs.of(model.path) for model in found.models}
    first = next(iter(nearest.values()), configs.at(common_folder(paths)))
    if all(each is first for each in nearest.values()):
        file = _recipes_file(options.recipes or first.recipes)
        return session.run(found, first.models, paths, options._replace(recipes=file))
    read = cache(lambda file: session.from_file(options._replace(recipes=_recipes_file(file))))
    table = {
        f"{model.path.replace(os.sep, '/')}:{model.expression}": recipe
        for model, own in nearest.items()
        if (recipe := recipes.recipe_for(model, [read(options.recipes or own.recipes), own.models]))
    }
    return session.run(found, table, paths, options._replace(recipes=None))
