"""Cross-validation: a loss curve for each l1_ratio, on shared folds."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._input import Dataset
from .._results import CVResult
from .._results.curve import mean_and_error
from .._solutions import Solutions
from .._threads import Runner, run_all
from .._types import Floats
from .columns import read_constraints
from .convergence import missed_gaps, warn_of
from .folds import Fold, FoldMaker
from .grid import MOST_EXTENSIONS, continuation, is_still_falling
from .moment_data import MomentData
from .options import Options
from .path import grid_of, limit_of, solve, to_path
from .problems import from_moments
from .progress import Progress
from .scoring import Scoring, read_scoring
from .solver import Limit, Problem
from .splits import read_splits

# Below this many values of X, threads for the folds cost more than they save.
_SMALL = 10_000


class _FoldFit(NamedTuple):
    """What is kept of a fold's path."""

    losses: Floats
    # Which terms each alpha selected, as in `Solutions`.
    starts: NDArray[np.int64]
    columns: NDArray[np.int32]
    last_coef: Floats
    missed: list[float]

    def followed_by(self, later: "_FoldFit") -> "_FoldFit":
        return _FoldFit(
            np.concatenate((self.losses, later.losses)),
            np.concatenate((self.starts, self.starts[-1] + later.starts[1:])),
            np.concatenate((self.columns, later.columns)),
            later.last_coef,
            self.missed + later.missed,
        )


@dataclass(eq=False)
class _Curve:
    """The fits so far of one target at one l1_ratio, and the alphas still to fit."""

    target: int
    l1_ratio: float
    pending: Floats
    whole: Solutions | None = None
    folds: list[_FoldFit] = field(default_factory=list)

    @property
    def losses(self) -> Floats:
        return np.array([fit.losses for fit in self.folds])

    def mean(self, weights: Floats) -> Floats:
        return mean_and_error(self.losses, weights)[0]

    def extend(self, weights: Floats) -> bool:
        """Plans more alphas if they are needed."""
        solved = self.whole
        if (
            not solved
            or solved.stop_reason
            or not is_still_falling(solved.alphas, self.mean(weights))
        ):
            return False
        self.pending = continuation(solved.alphas)
        return True


def _solve_pending(
    curves: list[_Curve],
    problems: list[Problem],
    starts: list[Floats],
    runner: Runner,
    limit: Limit,
    stretch: float = 1.0,
) -> Iterator[Solutions]:
    """Targets with the same l1_ratio go together, so that ridge decomposes X once."""
    for l1_ratio, group in groupby(range(len(curves)), lambda index: curves[index].l1_ratio):
        indices = list(group)
        yield from solve(
            [problems[curves[index].target] for index in indices],
            [curves[index].pending * stretch for index in indices],
            l1_ratio,
            runner,
            limit,
            np.array([starts[index] for index in indices]) if starts else None,
        )


def _advance(
    curves: list[_Curve],
    whole: list[Problem],
    folds: list[Fold],
    classical: bool,
    threads: int,
    progress: Progress,
) -> None:
    """Fits the pending alphas on all rows, and then those that were reached on every fold."""
    width, limit = len(whole[0].data.factor), limit_of(whole[0].options)

    def last_coef(solved: Solutions) -> Floats:
        return solved.coef(len(solved.alphas) - 1, width)

    starts = [last_coef(curve.whole) for curve in curves if curve.whole]
    fits = list(_solve_pending(curves, whole, starts, Runner(threads), limit))
    for curve, solved in zip(curves, fits, strict=True):
        curve.whole = solved if curve.whole is None else curve.whole.followed_by(solved)
        curve.pending = solved.alphas
    progress.finish()
    curves = [curve for curve in curves if len(curve.pending)]

    def fit_fold(index: int, runner: Runner) -> list[_FoldFit]:
        problems, losses = folds[index].prepare(runner)
        starts = [curve.folds[index].last_coef for curve in curves if curve.folds]
        # A classical alpha penalizes the sum of the squared errors, whatever their number.
        stretch = whole[0].weight / problems[0].weight if classical else 1.0
        fits = _solve_pending(curves, problems, starts, runner, Limit(), stretch)
        return [
            _FoldFit(
                losses(curve.target, solved, runner),
                solved.starts,
                solved.columns.astype(np.int32),
                last_coef(solved),
                missed_gaps([solved]),
            )
            for curve, solved in zip(curves, fits, strict=True)
        ]

    outcomes = run_all(fit_fold, range(len(folds)), threads, progress.finish)
    for position, curve in enumerate(curves):
        new = [outcome[position] for outcome in outcomes]
        curve.folds = list(map(_FoldFit.followed_by, curve.folds, new)) if curve.folds else new


def cross_validate(
    data: Dataset | list[MomentData],
    options: Options,
    *,
    cv: Any = 10,
    groups: Any = None,
    scoring: Scoring = None,
    random_state: Any = 0,
    classical: bool = False,
) -> list[CVResult]:
    """A result for each target. A list of moments, all with the same columns, is its own folds."""
    scorer, threads = read_scoring(scoring, options.family), options.threads
    source: Dataset | MomentData
    if isinstance(data, Dataset):
        source, splits = data, read_splits(data, cv, groups, random_state)
        threads = 1 if data.matrix.shape[0] * data.matrix.shape[1] <= _SMALL else threads
        maker = FoldMaker(read_constraints(data.schema, options), options, scorer)
        whole, folds = maker.of_rows(data, splits, threads)
    else:
        parts = [part for part in data if part.count]
        if len(parts) < 2:
            raise ValueError("cross-validation needs at least two folds of positive weight")
        source = MomentData.merge(parts, Runner(threads))
        maker = FoldMaker(read_constraints(source.schema, options), options, scorer)
        whole, folds = from_moments(source, maker.constraints, options), maker.of_moments(parts)

    weights = np.array([fold.weight for fold in folds])
    curves = [
        _Curve(target, l1_ratio, grid_of(problem, l1_ratio, Runner(threads), classical))
        for l1_ratio in options.l1_ratios
        for target, problem in enumerate(whole)
    ]
    with Progress(options.progress, len(folds) + 1, "fit") as progress:
        _advance(curves, whole, folds, classical, threads, progress)
        growing = curves
        for _ in range(MOST_EXTENSIONS if options.is_automatic else 0):
            if not (growing := [curve for curve in growing if curve.extend(weights)]):
                break
            progress.add_work(len(folds) + 1)
            _advance(growing, whole, folds, classical, threads, progress)

    results = []
    for target, problem in enumerate(whole):
        best = min(
            curves[target :: len(whole)],
            key=lambda curve: curve.mean(weights).min() if curve.folds else np.inf,
        )
        assert best.whole is not None
        path = to_path(source, problem, best.l1_ratio, best.whole)
        supports = [(fit.starts, fit.columns) for fit in best.folds]
        results.append(CVResult(path, best.losses, weights, supports, scorer.name))
    missed = missed_gaps(curve.whole for curve in curves if curve.whole)
    warn_of(
        missed + [gap for curve in curves for fit in curve.folds for gap in fit.missed], options
    )
    return results
