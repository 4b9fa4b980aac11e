"""The steps for each model: a search, then a check, or else both as a part of another model."""

from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from functools import partial

from dpfix.verify.options import Options
from dpfix.verify.records import Record
from dpfix.verify.zoo import pool, recipes, search, verdicts
from dpfix.verify.zoo.building import Plan
from dpfix.verify.zoo.finding import Found, Model
from dpfix.verify.zoo.pool import Job, Pool, Problem
from dpfix.verify.zoo.search import Searched
from dpfix.verify.zoo.verdicts import Verdict

_MOST_OWNERS = 2


class Survey:
    def __init__(self, found: Found, tables: Sequence[recipes.Table], options: Options) -> None:
        self._found, self._options = found, options
        self._recipes = {model: recipes.recipe_for(model, tables) for model in found.models}
        self._searched: dict[str, Searched] = {}
        self._owners: dict[str, str] = {}
        """For a class that is taken from another model, that model's name."""
        self._outcomes: dict[str, Record | Problem] = {
            name: Problem(reason) for name, reason in found.unread.items()
        }
        self._parts, self._unwanted = set(found.parts), set[Model]()

    def run(self) -> Generator[str, None, None]:
        """Yield the name of each model once, when nothing more will be tried for it."""
        with pool.started(self._options, {}) as workers:
            for model, recipe in self._recipes.items():
                if reason := recipe.pop("skip", ""):
                    self._outcomes[model.name] = Problem(f"configured: {reason}")
                    self._unwanted.add(model)
                    yield model.name
                else:
                    plan = Plan(model.path, model.expression, recipe)
                    work = partial(search.search, plan, self._options)
                    workers.waiting.append(Job(model.name, model.path, work))
            models = {model.name: model for model in self._recipes}
            left = []
            for name in self._finished(workers):
                if self._may_be_taken(models[name]):
                    left.append(models[name])
                else:
                    yield name
            owners = self._find_owners()
            for turn in range(_MOST_OWNERS):
                for model in filter(self._may_be_taken, left):
                    for owner, plan in owners.get((model.path, model.expression), [])[turn:][:1]:
                        self._owners[model.name] = owner
                        job = Job(model.name, plan.path, partial(search.search_part, plan))
                        workers.waiting.append(job)
                yield from (n for n in self._finished(workers) if not self._may_be_taken(models[n]))

    def _finished(self, workers: Pool) -> Iterator[str]:
        for job, result in workers.results():
            if isinstance(result, Searched):
                if job.name in self._outcomes:  # Its reason stays, should this fail too.
                    reason = self._verdict(job.name, self._outcomes).reason
                    self._outcomes[job.name] = Problem(reason)
                self._searched[job.name] = result
                self._parts.update(name for _, name in result.parts)
                if not result.doubt:
                    workers.waiting.appendleft(self._check(job.name))
                    continue
                self._outcomes[job.name] = Problem(result.doubt)
            elif isinstance(result, Record):
                self._outcomes[job.name] = result
            elif result:
                self._outcomes.setdefault(job.name, result)
            yield job.name

    def _check(self, name: str) -> Job:
        plan = self._searched[name].plan
        return Job(name, plan.path, partial(verdicts.check, plan, self._options))

    def _may_be_taken(self, model: Model) -> bool:
        """Whether it is yet to be run, and might be as the child of another."""
        is_unaided = not (self._recipes[model] or model in self._unwanted)
        is_open = model.is_class and is_unaided and model.name in self._outcomes
        return is_open and self._verdict(model.name, self._outcomes).status == "skipped"

    def _find_owners(self) -> dict[tuple[str, str], list[tuple[str, Plan]]]:
        """For each class, the models that call one, the quickest first."""
        found: dict[tuple[str, str], list[tuple[str, Plan]]] = {}
        for name, searched in sorted(
            self._searched.items(), key=lambda each: (each[1].weights, each[0])
        ):
            for kind, path in searched.parts.items():
                found.setdefault(kind, []).append((name, searched.plan._replace(part=path)))
        return found

    def _verdict(self, name: str, outcomes: Mapping[str, Record | Problem]) -> Verdict:
        if isinstance(outcome := outcomes[name], Problem):
            return verdicts.skipped(outcome.reason)
        plan, _, kinds, _, weights = self._searched[name]
        whole = (outcomes.get(self._owners[name]) or Record()) if plan.part else None
        whole = Record() if isinstance(whole, Problem) else whole
        is_part = bool(kinds & self._parts) or not weights
        return verdicts.judge(outcome, plan, is_part=is_part, whole=whole)

    def verdicts(self) -> dict[str, Verdict]:
        """Of the models that have been tried so far, in the order of their files."""
        names = [*self._found.unread, *(model.name for model in self._found.models)]
        return {
            name: self._verdict(name, self._outcomes) for name in names if name in self._outcomes
        }

    def rerun(self, sources: Mapping[str, bytes], names: Collection[str]) -> dict[str, Verdict]:
        """As at first, in fresh workers that see `sources` in place of those files."""
        owners = {self._owners[name] for name in names if self._searched[name].plan.part}
        with pool.started(self._options, sources) as workers:
            workers.waiting.extend(map(self._check, sorted({*names, *owners})))
            outcomes = {job.name: result for job, result in workers.results()}
        return {name: self._verdict(name, outcomes) for name in names}
