"""Cross-validation: a loss curve for each l1_ratio, on shared folds."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._input import Dataset
from .._results import CVResult
from .._results.curve import mean_and_error
from .._solutions import Solutions
from .._threads import Runner, run_all
from .._types import Floats
from .columns import read_constraints
from .convergence import missed_gaps, warn_of
from .folds import Fold, FoldMaker
from .grid import continuation, per_decade
from .moment_data import MomentData
from .options import Options
from .path import grid_of, limit_of, solve, to_path
from .problems import from_moments
from .progress import Progress
from .scoring import Scoring, read_scoring
from .solver import Limit, Problem
from .splits import read_splits

# A curve is flat once a factor of ten in alpha gains less than this share of the loss.
_FLAT = 1e-4
_MOST_EXTENSIONS = 10
# Below this many values of X, threads for the folds cost more than they save.
_SMALL = 10_000


@dataclass(eq=False)
class _Curve:
    """One l1_ratio's fits so far, and the alphas that it still has to fit."""

    l1_ratio: float
    pending: Floats
    # Whether a fold keeps the same penalty on its sum of squared errors, not on their mean.
    classical: bool
    total_weight: float
    whole: Solutions | None = None
    folds: list[Solutions] = field(default_factory=list)
    losses: Floats = field(default_factory=lambda: np.empty((0, 0)))

    def fit(
        self, problem: Problem, earlier: Solutions | None, runner: Runner, limit: Limit
    ) -> Solutions:
        width = len(problem.data.factor)
        start = None if earlier is None else earlier.coef(len(earlier.alphas) - 1, width)[None]
        alphas = self.pending * (self.total_weight / problem.weight if self.classical else 1.0)
        return next(solve([problem], [alphas], self.l1_ratio, runner, limit, start))

    def record(self, outcomes: list[tuple[Solutions, Floats]]) -> None:
        solved, losses = [one for one, _ in outcomes], np.array([loss for _, loss in outcomes])
        if self.folds:
            solved = [old.followed_by(new) for old, new in zip(self.folds, solved, strict=True)]
            losses = np.hstack((self.losses, losses))
        self.folds, self.losses = solved, losses

    def mean(self, weights: Floats) -> Floats:
        mean = mean_and_error(self.losses, weights)[0]
        return np.where(np.isfinite(mean), mean, np.inf)


def is_still_falling(alphas: Floats, mean: Floats) -> bool:
    """Whether the least loss is at the small end of the grid, and not on a plateau."""
    if len(alphas) < 2 or mean.argmin() != len(mean) - 1 or not alphas[-2] > alphas[-1] > 1e-280:
        return False
    before = mean[max(0, len(mean) - 1 - per_decade(alphas))]
    return bool(before - mean[-1] > _FLAT * abs(mean[-1]) + 1e-13 * abs(mean[0]))


def _advance(
    curves: list[_Curve], whole: Problem, folds: list[Fold], threads: int, progress: Progress
) -> None:
    """Fits the pending alphas on all rows, and then those that were reached on every fold."""
    for curve in curves:
        solved = curve.fit(whole, curve.whole, Runner(threads), limit_of(whole.options))
        curve.whole = solved if curve.whole is None else curve.whole.followed_by(solved)
        curve.pending = solved.alphas
    progress.finish()
    curves = [curve for curve in curves if len(curve.pending)]

    def fit_fold(index: int, runner: Runner) -> list[tuple[Solutions, Floats]]:
        problems, losses = folds[index].prepare(runner)
        fits = (
            curve.fit(problems[0], curve.folds[index] if curve.folds else None, runner, Limit())
            for curve in curves
        )
        return [(solved, losses(solved, runner)) for solved in fits]

    outcomes = run_all(fit_fold, range(len(folds)), threads, progress.finish)
    for position, curve in enumerate(curves):
        curve.record([outcome[position] for outcome in outcomes])


def cross_validate(
    data: Dataset | list[MomentData],
    options: Options,
    *,
    cv: Any = 10,
    groups: Any = None,
    scoring: Scoring = None,
    random_state: Any = 0,
    classical: bool = False,
) -> CVResult:
    """For one target. A list of moments, all with the same columns, is its own folds."""
    scorer, threads = read_scoring(scoring, options.family), options.threads
    source: Dataset | MomentData
    if isinstance(data, Dataset):
        source, splits = data, read_splits(data, cv, groups, random_state)
        threads = 1 if data.matrix.shape[0] * data.matrix.shape[1] <= _SMALL else threads
        maker = FoldMaker(read_constraints(data.schema, options), options, scorer)
        (whole,), folds = maker.of_rows(data, splits, threads)
    else:
        parts = [part for part in data if part.count]
        if len(parts) < 2:
            raise ValueError("cross-validation needs at least two folds of positive weight")
        source = MomentData.merge(parts, Runner(threads))
        maker = FoldMaker(read_constraints(source.schema, options), options, scorer)
        (whole,), folds = from_moments(source, maker.constraints, options), maker.of_moments(parts)

    weights = np.array([fold.weight for fold in folds])
    curves = [
        _Curve(
            l1_ratio, grid_of(whole, l1_ratio, Runner(threads), classical), classical, whole.weight
        )
        for l1_ratio in options.l1_ratios
    ]
    with Progress(options.progress, len(folds) + 1, "fit") as progress:
        _advance(curves, whole, folds, threads, progress)
        for _ in range(_MOST_EXTENSIONS if options.is_automatic else 0):
            growing = []
            for curve in curves:
                solved = curve.whole
                if (
                    solved
                    and not solved.stop_reason
                    and is_still_falling(solved.alphas, curve.mean(weights))
                ):
                    curve.pending = continuation(solved.alphas)
                    growing.append(curve)
            if not growing:
                break
            progress.add_work(len(folds) + 1)
            _advance(growing, whole, folds, threads, progress)

    best = min(curves, key=lambda curve: curve.mean(weights).min() if curve.folds else np.inf)
    assert best.whole is not None
    path = to_path(source, whole, best.l1_ratio, best.whole)
    every_fit = (fit for curve in curves for fit in (curve.whole, *curve.folds) if fit)
    warn_of(missed_gaps(every_fit), options)
    supports = [(solved.starts, solved.columns) for solved in best.folds]
    return CVResult(path, best.losses, weights, supports, scorer.name)
