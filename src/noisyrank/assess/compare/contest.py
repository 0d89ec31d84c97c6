"""The one contest: any models, on one or more data sets, fitted in one pool on shared splits."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from noisyrank import parallel
from noisyrank.assess.compare.entries import Entry, Skipped
from noisyrank.assess.compare.splits import Score, Splits
from noisyrank.assess.compare.verdicts import ModelComparison
from noisyrank.data.arrays import Array, Seed
from noisyrank.data.units import Units
from noisyrank.errors import NoisyRankError
from noisyrank.inference.resample import HeldOut

_FEWEST_SPLITS, _MOST_SPLITS = 2, 10  # where BIC can't decide
_SPLITS_WORK = 3e10  # the nominal nanoseconds that the splits of one data set may take
_FINALISTS = 4  # the models of a race that go on after its first split
_FINAL_WORK = 2e9  # the nominal nanoseconds that their further splits may take
_OVERHEAD = 1e8  # of any fit, beside its evaluations
_STOPPED = "The run was stopped before it finished."


@dataclass(frozen=True, eq=False)
class Entrant:
    """One model, bound to one data set."""

    label: str
    fit: Callable[[Seed], Any]  # gives a `Fit`, or a result that holds a single one
    hold_out: Callable[[Array, Array, Seed], HeldOut]  # takes the weights to train and to test on
    units: Units  # over the rows that those weights are for
    cost: float = 1.0  # of one fit, in nominal nanoseconds
    has_bic: bool = True


Field = tuple[Units, Iterable[Entrant | tuple[str, str]]]
"""A data set's units, and its entrants. One that can't take part is its label and the reason."""


class Stopped(KeyboardInterrupt):
    """Ctrl-C during `compare`. `finished` compares the models that were fitted by then."""

    def __init__(self, finished: ModelComparison) -> None:
        super().__init__()
        self.finished = finished


def attempt(function: Callable[..., Any], *arguments: Any) -> Any:
    """Return the result, or the reason why there is none, so that the other tasks go on."""
    try:
        return function(*arguments)
    except NoisyRankError as error:
        return error


def _needs_splits(units: Units, entrants: list[Entrant]) -> bool:
    """BIC needs a likelihood of independent, unweighted answers. Else held-out judges decide."""
    return units.robust or not all(entrant.has_bic for entrant in entrants)


@dataclass(eq=False)
class _Run:
    """An entrant's progress. Its steps are the fit to all the data, and then each split."""

    file: str
    entrant: Entrant
    splits: Splits | None
    wanted: int  # steps
    done: list[Any] = field(default_factory=list)  # with None where Ctrl-C came first

    def tasks(self, seeds: list[Any]) -> list[tuple[Any, ...]]:
        """Return the steps that are wanted and not yet done."""
        sides = self.splits.sides(self.entrant.units) if self.splits else []
        steps = [(self.entrant.fit,), *((self.entrant.hold_out, *side) for side in sides)]
        return [(*steps[number], seeds[number]) for number in range(len(self.done), self.wanted)]

    @property
    def trouble(self) -> str | None:
        """Why the entrant has no result, if it has none."""
        errors = (str(result) for result in self.done if isinstance(result, NoisyRankError))
        return next(errors, _STOPPED if any(result is None for result in self.done) else None)

    def score(self, count: int | None = None) -> Score:
        """Return the score on the first `count` splits, or on all that were done."""
        assert self.splits is not None
        held = self.done[1:][:count]
        return self.splits.first(len(held)).score(held, self.entrant.units)


def _advance(runs: list[_Run], seeds: list[Any], jobs: int, label: str) -> None:
    """Do the wanted steps of all the runs in one pool."""
    steps = [(run, task) for run in runs for task in run.tasks(seeds)]
    tasks, costs = [task for _, task in steps], [run.entrant.cost for run, _ in steps]
    try:
        varied = len(runs) > _FINALISTS
        results = parallel.run(attempt, tasks, jobs=jobs, label=label, costs=costs, varied=varied)
        done = dict(enumerate(results))
    except parallel.Interrupted as stop:
        done = stop.done
    for number, (run, _) in enumerate(steps):
        run.done.append(done.get(number))


def _choose_finalists(runs: list[_Run]) -> None:
    """Give the best of one data set's runs as many more splits as they can afford."""
    scores = {run: run.score() for run in runs if not run.trouble}
    trusted = [run for run, score in scores.items() if score.reliable and run.done[0].reliable]
    finalists = sorted(trusted, key=lambda run: -scores[run].mean)[:_FINALISTS]
    work = sum(run.entrant.cost + _OVERHEAD for run in finalists)
    for run in finalists:
        run.wanted += int(min(max(_FINAL_WORK / work, _FEWEST_SPLITS - 1), _MOST_SPLITS - 1))


def _entries(runs: list[_Run]) -> list[Entry]:
    """Return the entries of one data set's runs that have results.

    Some splits hold out harder judges than others. So a score from the first split alone is moved
    by as much as the further splits moved those of the finalists.
    """
    if not runs or (splits := runs[0].splits) is None:
        return [Entry(run.file, run.entrant.label, run.done[0], None, None) for run in runs]
    count = max(run.wanted for run in runs) - 1
    moves = [run.score().mean - run.score(1).mean for run in runs if run.wanted > count]
    entries = []
    for run in runs:
        if (score := run.score()).count < count:
            score = replace(score, mean=score.mean + sum(moves) / len(moves))
        entries.append(Entry(run.file, run.entrant.label, run.done[0], splits.first(count), score))
    return entries


def run_contest(
    fields: Mapping[str, Callable[[], Field]],
    failed: Mapping[str, str],
    count: int,
    share: float,
    rng: Seed,
    jobs: int,
    splitting: type[Splits] = Splits,
    raced: bool = False,
) -> ModelComparison:
    """Fit every entrant of every file. `failed` holds the files that could not be read.

    `count` splits each hold out a `share` of the judges. With 0, BIC decides wherever it can.
    Where it can't and the entrants are `raced`, only the best on the first split get the others.
    """
    failed, skipped, ready = dict(failed), [], {}

    def refuse(file: str, error: NoisyRankError) -> None:
        failed[file] = str(error) if file in str(error) else f"{file}: {error}"

    for file, enter in fields.items():
        try:
            units, entered = enter()
            entered = list(entered)
        except NoisyRankError as error:
            refuse(file, error)
            continue
        ready[file] = units, [entrant for entrant in entered if isinstance(entrant, Entrant)]
        skipped += [Skipped(file, *why) for why in entered if not isinstance(why, Entrant)]
    unasked = not count and any(_needs_splits(*pair) for pair in ready.values())
    if raced := raced and unasked:
        count = _MOST_SPLITS
    elif unasked:
        work = max(sum(entrant.cost for entrant in entrants) for _, entrants in ready.values())
        count = int(min(max(_SPLITS_WORK / max(work, 1), _FEWEST_SPLITS), _MOST_SPLITS))
    split_seed, *seeds = parallel.seeds(rng, 2 + count)
    by_file, steps = [], 1 + (1 if raced else count)
    for file, (units, entrants) in ready.items():
        splits = attempt(splitting, units, count, share, split_seed) if count else None
        if isinstance(splits, NoisyRankError):
            refuse(file, splits)
        else:
            by_file.append([_Run(file, entrant, splits, steps) for entrant in entrants])
    runs = [run for some in by_file for run in some]
    _advance(runs, seeds, jobs, "Fitting")
    if raced and all(run.trouble != _STOPPED for run in runs):
        for some in by_file:
            _choose_finalists(some)
        _advance(runs, seeds, jobs, "Refitting the best")
    skipped += [Skipped(run.file, run.entrant.label, run.trouble) for run in runs if run.trouble]
    entries = (_entries([run for run in some if not run.trouble]) for some in by_file)
    return _concluded([entry for some in entries for entry in some], skipped, failed)


def _concluded(
    entries: list[Entry], skipped: list[Skipped], failed: dict[str, str]
) -> ModelComparison:
    """Return the comparison, or pass the interrupt on with it if some fit was stopped."""
    if not (unfinished := sum(skip.reason == _STOPPED for skip in skipped)):
        return ModelComparison._of(entries, skipped, failed)
    if not entries:
        raise KeyboardInterrupt
    result = ModelComparison._of(entries, skipped, failed)
    warning = (
        f"The run was stopped with {unfinished:,} of {unfinished + len(entries):,} fits "
        "unfinished, so the best model may be missing."
    )
    raise Stopped(replace(result, warnings=(warning, *result.warnings)))
