"""A fold's training problem and held-out loss. No fold copies X.

With moments, the held-out blocks are read once and merged into each training set. Otherwise a
fold is a vector of weights on the same X.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from .. import _native
from .._input import Dataset
from .._solutions import Solutions
from .._threads import Runner, run_all
from .._types import Floats
from .columns import Constraints
from .moment_data import MomentData
from .options import Options
from .problems import from_moments, from_rows
from .scoring import Scorer
from .solver import Problem
from .spectrum import product
from .splits import Split
from .strategy import uses_moments

# Merging grows with the square of the folds that share a pass.
_LONGEST_RUN = 32
# Numbers that the blocks' moments may take, when that is more than X holds.
_MOMENT_BUDGET = 50_000_000
# Predictions held at once.
_PREDICTION_BLOCK = 4_000_000

Losses = Callable[[Solutions, Runner], Floats]


class Fold(NamedTuple):
    # The held-out weight.
    weight: float
    # Makes the training problems, one for each target, and the first one's held-out losses.
    prepare: Callable[[Runner], tuple[list[Problem], Losses]]


def _row_losses(
    data: Dataset, split: Split, scorer: Scorer, problem: Problem, solved: Solutions, runner: Runner
) -> Floats:
    weights = _weights(data, split.test)
    rows = np.flatnonzero(weights)
    columns, coefs = solved.compact(data.schema.n_features)
    step, losses = max(8, _PREDICTION_BLOCK // len(rows)), []
    for block in (slice(first, first + step) for first in range(0, len(coefs), step)):
        # A factor of 1 / deviation tells sparse storage which columns to centre explicitly.
        factor = problem.columns.factor
        etas = _native.predict(
            data.matrix, coefs[block] / factor[columns], runner, rows=rows.view(np.uintp),
            columns=columns.view(np.uintp), center=problem.columns.center, factor=factor,
        )  # fmt: skip
        etas += solved.levels[block, None]
        if data.offset is not None:
            etas += data.offset[rows]
        losses.append(scorer.losses(data.y[0][rows], etas, weights[rows]))
    return np.concatenate(losses)


def _weights(data: Dataset, uses: Floats) -> Floats:
    return uses.astype(np.float64) if data.weights is None else uses * data.weights


def _moment_losses(
    train: MomentData, test: MomentData, problem: Problem, solved: Solutions, runner: Runner
) -> tuple[Floats, bool]:
    """Mean squared errors, and whether they kept nine digits."""
    width = test.schema.n_features
    columns, coefs = solved.compact(width)
    # A residual is a combination of the columns used and y.
    columns, combination = np.append(columns, width), np.column_stack((-coefs, np.ones(len(coefs))))
    if problem.options.fit_intercept:
        drift = (test.origin - train.origin) + (test.shift - train.shift)
    else:
        drift = test.origin + test.shift
    with np.errstate(over="ignore", invalid="ignore"):
        scaled = combination * test.deviation[columns]
        spread = product(scaled, test.correlation[np.ix_(columns, columns)], runner) * scaled
        bias = (combination * drift[columns]).sum(axis=1)
        losses = np.maximum(spread.sum(axis=1), 0.0) + bias**2
        return losses, bool((losses >= 1e-5 * (scaled**2).sum(axis=1)).all())


class FoldMaker(NamedTuple):
    constraints: Constraints
    options: Options
    scorer: Scorer

    def of_moments(self, parts: list[MomentData]) -> list[Fold]:
        """Holds out each part in turn."""

        def prepare(held_out: int, runner: Runner) -> tuple[list[Problem], Losses]:
            train = MomentData.merge(parts[:held_out] + parts[held_out + 1 :], runner)
            problems = from_moments(train, self.constraints, self.options)
            losses = partial(_moment_losses, train, parts[held_out], problems[0])
            return problems, lambda solved, runner: losses(solved, runner)[0]

        return [Fold(part.weight, partial(prepare, index)) for index, part in enumerate(parts)]

    def of_rows(
        self, data: Dataset, splits: list[Split], threads: int
    ) -> tuple[list[Problem], list[Fold]]:
        """The problems on all rows, and the folds."""
        repeats_rows = any(uses.dtype != bool for split in splits for uses in split)
        if not repeats_rows and uses_moments(data, self.options, len(splits)):
            whole, preparers = self._sharing_moments(data, splits, threads)
        else:
            whole = from_rows(data, data.weights, self.constraints, self.options, Runner(threads))
            preparers = [partial(self._reweighted, data, whole[0], split) for split in splits]
        weights = [float(_weights(data, split.test).sum()) for split in splits]
        return whole, [Fold(*fold) for fold in zip(weights, preparers, strict=True)]

    def _reweighted(
        self, data: Dataset, whole: Problem, split: Split, runner: Runner
    ) -> tuple[list[Problem], Losses]:
        sketch = whole.data.rows and whole.data.rows.sketch
        weights = _weights(data, split.train)
        problems = from_rows(data, weights, self.constraints, self.options, runner, sketch)
        return problems, partial(_row_losses, data, split, self.scorer, problems[0])

    def _sharing_moments(
        self, data: Dataset, splits: list[Split], threads: int
    ) -> tuple[list[Problem], list[Callable[[Runner], tuple[list[Problem], Losses]]]]:
        def moments(picked: Floats | None, runner: Runner) -> MomentData:
            return MomentData.from_dataset(data, runner, picked)  # type: ignore[arg-type]

        def prepare(
            split: Split, others: list[MomentData], test: MomentData | None, runner: Runner
        ) -> tuple[list[Problem], Losses]:
            train = MomentData.merge(others, runner) if others else moments(split.train, runner)
            problems = from_moments(train, self.constraints, self.options)

            def losses(solved: Solutions, runner: Runner) -> Floats:
                if test is not None and self.scorer.is_squared_error and test.count > width:
                    found, precise = _moment_losses(train, test, problems[0], solved, runner)
                    if precise:
                        return found
                return _row_losses(data, split, self.scorer, problems[0], solved, runner)

            return problems, losses

        n_rows, width = data.matrix.shape
        affordable = len(splits) * width**2 <= max(_MOMENT_BUDGET, n_rows * width // 4)
        whole = None
        preparers: list[Callable[[Runner], tuple[list[Problem], Losses]]] = []
        for run in _runs(splits) if affordable else [[split] for split in splits]:
            if len(run) == 1:
                preparers.append(partial(prepare, run[0], [], None))
                continue
            rest = ~np.logical_or.reduce([split.test for split in run])
            parts = run_all(moments, [*(split.test for split in run), rest], threads)
            whole = whole or MomentData.merge(parts, Runner(threads))
            for index, split in enumerate(run):
                others = parts[:index] + parts[index + 1 :]
                preparers.append(partial(prepare, split, others, parts[index]))
        whole = whole or moments(None, Runner(threads))
        return from_moments(whole, self.constraints, self.options), preparers


def _runs(splits: list[Split]) -> list[list[Split]]:
    """Groups consecutive splits that hold out disjoint rows and train on all the others."""
    runs: list[list[Split]] = []
    held = None
    for split in splits:
        is_complete = (split.train != split.test).all()
        joins = held is not None and len(runs[-1]) < _LONGEST_RUN and not (held & split.test).any()
        if is_complete and joins:
            runs[-1].append(split)
            held = held | split.test
        else:
            runs.append([split])
            held = split.test if is_complete else None
    return runs
