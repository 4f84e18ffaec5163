"""Weighted moments of [X, y]: all that a Gaussian fit needs of its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._input import Dataset, Schema
from .._threads import Runner
from .._types import Floats
from .columns import check_range


def normalized(weights: Floats) -> Floats:
    """Scaled to sum to 1, even if their sum overflows."""
    shares: Floats = weights / weights.max()
    shares /= shares.sum()
    return shares


def tally(weights: Floats) -> tuple[float, int]:
    """The sum of the raw weights, and how many are positive."""
    with np.errstate(over="ignore"):
        return min(float(weights.sum()), 1e300), int(np.count_nonzero(weights))


def less_offset(data: Dataset) -> Floats:
    """Gaussian targets. An overflow here is reported by the check of their range."""
    with np.errstate(over="ignore"):
        return data.y if data.offset is None else data.y - data.offset


@dataclass(frozen=True, eq=False)
class MomentData:
    """The features come first and the targets last. The offset is already taken from y."""

    schema: Schema
    has_offset: bool
    # The sum of the raw weights, and the number of positive ones.
    weight: float
    count: int
    # The mean is origin + shift, which keeps its digits far from zero.
    origin: Floats
    shift: Floats
    deviation: Floats
    # Zero in the row and column of a constant.
    correlation: Floats

    @property
    def n_targets(self) -> int:
        return len(self.origin) - self.schema.n_features

    @classmethod
    def from_dataset(
        cls, data: Dataset, runner: Runner, picked: NDArray[np.bool_] | None = None
    ) -> "MomentData":
        """One pass over all rows, or over the `picked` ones. There may be none."""
        n_rows = data.matrix.shape[0]
        rows = None if picked is None else np.flatnonzero(picked).view(np.uintp)
        if data.weights is None:
            count = n_rows if rows is None else len(rows)
            weight, shares = float(count), np.full(n_rows, 1 / max(count, 1))
        else:
            shares = data.weights if picked is None else data.weights * picked
            weight, count = tally(shares)
            shares = normalized(shares) if count else shares
        about = (data.schema, data.offset is not None, weight, count)
        if count == 0:
            width = data.schema.n_features + len(data.y)
            zeros = np.zeros(width)
            return cls(*about, zeros, zeros, zeros, np.zeros((width, width)))
        targets = less_offset(data)
        moments = cls(*about, *_native.moments(data.matrix, targets.T, rows, shares, runner))
        check_range(moments.deviation, data.schema, data.matrix)
        return moments

    @staticmethod
    def merge(parts: Sequence["MomentData"], runner: Runner) -> "MomentData":
        """The moments of all the parts' rows. The parts have the same columns."""
        filled = [part for part in parts if part.count]
        if len(filled) <= 1:
            return (filled or parts)[0]
        origin, shift, deviation, correlation = _native.merge_moments(
            [(one.weight, one.origin, one.shift, one.deviation, one.correlation) for one in filled],
            runner,
        )
        check_range(deviation, filled[0].schema, None)
        return replace(
            filled[0],
            weight=sum(part.weight for part in filled),
            count=sum(part.count for part in filled),
            origin=origin,
            shift=shift,
            deviation=deviation,
            correlation=correlation,
        )
