"""One target's problem in the solver's units, and the call that solves it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._solutions import Solutions
from .._threads import Runner
from .._types import Floats, Matrix
from .columns import Standardization
from .options import Options

# Codes, origin, step and error: see `src/design/sketch.rs`.
Sketch: TypeAlias = tuple[NDArray[np.uint16], Floats, Floats, Floats]
# The start of each row and the end of the last, then the columns and values.
SparseRows: TypeAlias = tuple[NDArray[np.int64], NDArray[np.int64], Floats]

# An automatic path of a family other than the Gaussian ends at this share of deviance explained.
SATURATION = 0.999
# The gap that counts as zero.
_LEAST_TOL = 1e-13


class SolverRows(NamedTuple):
    matrix: Matrix
    center: Floats
    sketch: Sketch | None
    family: str
    # For the Gaussian family: less its offset and mean, and divided by `response_scale`.
    y: Floats
    # These sum to 1.
    weights: Floats
    offset: Floats
    fit_intercept: bool
    first_intercept: float


class SolverInput(NamedTuple):
    """Either `gram`, whose leading block is the standardized columns' products, or `rows`."""

    gram: Floats | None
    rows: SolverRows | None
    # The products of the standardized columns with the standardized Gaussian response.
    linear: Floats
    factor: Floats
    response_scale: float
    scale: Floats
    strength: Floats
    lower: Floats
    upper: Floats
    # Supports up to this size are solved beyond `tol`.
    exact_terms: int


class Limit(NamedTuple):
    """What may end a path early."""

    max_nonzero: int | None = None
    saturates: bool = False


class Diagnostics(NamedTuple):
    """For each alpha. A level is the linear predictor at the centre of the columns."""

    levels: Floats
    gaps: Floats
    steps: NDArray[np.int64]
    explained: Floats


class Problem(NamedTuple):
    data: SolverInput
    columns: Standardization
    options: Options
    # The sum of the raw weights, and the number of positive ones.
    weight: float
    n_positive: int
    # What was taken from a Gaussian response.
    response_center: float
    # The loss's second derivative at the null model.
    curvature: float = 1.0
    # Each column's mean less `columns.center`, where the solver cannot see it.
    center_error: Floats | None = None

    @property
    def n_rows(self) -> float:
        return max(self.weight, self.n_positive)

    def first_alpha(self, l1_ratio: float, runner: Runner) -> float:
        """The alpha at which the first term with an L1 part enters, or 0 if none ever does."""
        return self._call(np.empty(0), l1_ratio, runner, Limit(), None)[0]

    def descend(
        self, alphas: Floats, l1_ratio: float, runner: Runner, limit: Limit, start: Floats | None
    ) -> Solutions:
        """The path by coordinate descent."""
        _, rows, levels, gaps, steps, explained = self._call(alphas, l1_ratio, runner, limit, start)
        reason = None
        if len(levels) < len(alphas):
            saturated = limit.saturates and len(levels) > 0 and explained[-1] >= SATURATION
            reason = (
                f"saturated: the model explains {SATURATION:.1%} of the deviance"
                if saturated
                else too_many_terms(limit)
            )
        found = Diagnostics(levels, gaps, steps, explained)
        return self.assemble(alphas[: len(levels)], rows, partial(_times, rows), found, reason)

    def _call(
        self, alphas: Floats, l1_ratio: float, runner: Runner, limit: Limit, start: Floats | None
    ) -> tuple[float, SparseRows, Floats, Floats, NDArray[np.int64], Floats]:
        return _native.solve_path(
            self.data,
            alphas,
            runner,
            l1_ratio=l1_ratio,
            tol=max(self.options.tol, _LEAST_TOL),
            max_iter=self.options.max_iter,
            max_nonzero=len(self.data.factor) if limit.max_nonzero is None else limit.max_nonzero,
            max_explained=SATURATION if limit.saturates else np.inf,
            start=start,
        )

    def assemble(
        self,
        alphas: Floats,
        rows: SparseRows,
        times: Callable[[Floats], Floats],
        found: Diagnostics,
        stop_reason: str | None,
    ) -> Solutions:
        """Adds intercepts to what a solver found. `times` multiplies the rows by a vector."""
        (starts, columns, values), (levels, gaps, steps, explained) = rows, found
        with np.errstate(over="ignore", invalid="ignore"):
            levels = levels + self.response_center
            if self.center_error is not None:
                levels -= times(self.center_error)
            intercepts = levels - times(self.columns.center)
        if not np.isfinite(intercepts).all():
            raise ValueError("the coefficients do not fit in a float64; rescale X or y")
        converged = gaps <= max(self.options.tol, _LEAST_TOL)
        return Solutions(
            alphas, starts, columns, values, levels, intercepts, gaps, converged, steps, explained,
            stop_reason,
        )  # fmt: skip


def _times(rows: SparseRows, per_column: Floats) -> Floats:
    bounds, columns, values = rows
    starts, totals = bounds[:-1], np.zeros(len(bounds) - 1)
    filled = starts < bounds[1:]
    totals[filled] = np.add.reduceat(per_column[columns] * values, starts[filled])
    return totals


def too_many_terms(limit: Limit) -> str:
    return f"the next alpha has more than max_nonzero={limit.max_nonzero} terms"
