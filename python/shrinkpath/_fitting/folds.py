"""A fold's training problems and held-out losses. No fold copies X.

With moments, the held-out blocks are read once and merged into each training set. Otherwise a
fold is a vector of weights on the same X.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._input import Dataset
from .._solutions import Solutions
from .._threads import Runner, run_all
from .._types import Floats
from .columns import Constraints
from .held_out import moment_losses, row_losses
from .moment_data import MomentData
from .options import Options
from .problems import from_moments, from_rows
from .scoring import Scorer
from .solver import Problem
from .splits import Split, weights_of
from .strategy import uses_moments

# Merging grows with the square of the folds that share a pass.
_LONGEST_RUN = 32
# Numbers that the blocks' moments may take, when that is more than a quarter of X.
_MOMENT_BUDGET = 50_000_000

# A training problem for each target, and the held-out losses of a target's solutions.
Prepared: TypeAlias = tuple[list[Problem], Callable[[int, Solutions, Runner], Floats]]


class Fold(NamedTuple):
    # The held-out weight.
    weight: float
    prepare: Callable[[Runner], Prepared]


class FoldMaker(NamedTuple):
    constraints: Constraints
    options: Options
    scorer: Scorer

    def of_moments(self, parts: list[MomentData]) -> list[Fold]:
        """Holds out each part in turn."""

        def prepare(held_out: int, runner: Runner) -> Prepared:
            train = MomentData.merge(parts[:held_out] + parts[held_out + 1 :], runner)
            losses = partial(moment_losses, train, parts[held_out], self.options.fit_intercept)
            problems = from_moments(train, self.constraints, self.options)
            return problems, lambda target, solved, runner: losses(target, solved, runner)[0]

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
        weights = [float(weights_of(data, split.test).sum()) for split in splits]
        return whole, [Fold(*fold) for fold in zip(weights, preparers, strict=True)]

    def _reweighted(self, data: Dataset, whole: Problem, split: Split, runner: Runner) -> Prepared:
        sketch = whole.data.rows.sketch if whole.data.rows else None
        weights = weights_of(data, split.train)
        problems = from_rows(data, weights, self.constraints, self.options, runner, sketch)
        return problems, partial(row_losses, data, split, self.scorer, problems[0].columns)

    def _merged(
        self,
        data: Dataset,
        split: Split,
        others: list[MomentData],
        test: MomentData | None,
        runner: Runner,
    ) -> Prepared:
        """Without `others` to merge, the training rows get a pass of their own."""
        parts = others or [MomentData.from_dataset(data, runner, split.train)]
        train = MomentData.merge(parts, runner)
        problems = from_moments(train, self.constraints, self.options)

        def losses(target: int, solved: Solutions, runner: Runner) -> Floats:
            if test and self.scorer.is_squared_error and test.count > data.schema.n_features:
                centred = self.options.fit_intercept
                found, precise = moment_losses(train, test, centred, target, solved, runner)
                if precise:
                    return found
            return row_losses(data, split, self.scorer, problems[0].columns, target, solved, runner)

        return problems, losses

    def _sharing_moments(
        self, data: Dataset, splits: list[Split], threads: int
    ) -> tuple[list[Problem], list[Callable[[Runner], Prepared]]]:
        def moments(picked: NDArray[np.bool_] | None, runner: Runner) -> MomentData:
            return MomentData.from_dataset(data, runner, picked)

        n_rows, width = data.matrix.shape
        affordable = len(splits) * width**2 <= max(_MOMENT_BUDGET, n_rows * width // 4)
        whole = None
        preparers: list[Callable[[Runner], Prepared]] = []
        for run in _runs(splits) if affordable else [[split] for split in splits]:
            if len(run) == 1:
                preparers.append(partial(self._merged, data, run[0], [], None))
                continue
            rest = ~np.logical_or.reduce([split.test for split in run])
            parts = run_all(moments, [*(split.test for split in run), rest], threads)
            whole = whole or MomentData.merge(parts, Runner(threads))
            for index, split in enumerate(run):
                others = parts[:index] + parts[index + 1 :]
                preparers.append(partial(self._merged, data, split, others, parts[index]))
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
