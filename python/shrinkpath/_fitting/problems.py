"""Setting up each target's problem, from moments or from rows."""

import numpy as np

from .. import _native
from .._families import FAMILIES
from .._input import Dataset
from .._threads import Runner
from .._types import Floats, SparseColumns
from . import strategy
from .columns import Constraints, Standardization, check_range, inverse, standardize
from .moment_data import MomentData, less_offset, normalized, tally
from .options import Options
from .solver import Problem, Sketch, SolverInput, SolverRows


def weighted_sum(weights: Floats, values: Floats) -> float:
    """Unlike a BLAS dot product, this has the same bits at any thread count."""
    return float(np.einsum("i,i->", weights, values))


def _solver_input(
    source: Floats | SolverRows,
    linear: Floats,
    response_scale: float,
    columns: Standardization,
    exact_terms: int,
) -> SolverInput:
    gram, rows = (None, source) if isinstance(source, SolverRows) else (source, None)
    strength, lower, upper, _ = columns.constraints
    return SolverInput(
        gram, rows, linear, columns.factor, response_scale, columns.scale, strength, lower, upper,
        exact_terms,
    )  # fmt: skip


def from_moments(moments: MomentData, constraints: Constraints, options: Options) -> list[Problem]:
    if moments.count == 0:
        raise ValueError("the moments hold no row of positive weight")
    width = moments.schema.n_features
    mean, norm, gram = moments.origin + moments.shift, moments.deviation, moments.correlation
    columns = standardize(mean[:width], norm[:width], moments.schema, constraints, options)
    if options.fit_intercept:
        center_error = ((moments.origin - mean) + moments.shift)[:width]
    else:
        center_error, norm = None, np.hypot(mean, norm)
        check_range(norm, moments.schema, None)
        spread, level = moments.deviation * inverse(norm), mean * inverse(norm)
        gram = gram * np.outer(spread, spread) + np.outer(level, level)
    return [
        Problem(
            _solver_input(gram, gram[target, :width], norm[target] or 1.0, columns, width),
            columns,
            options,
            moments.weight,
            moments.count,
            response_center=mean[target] if options.fit_intercept else 0.0,
            center_error=center_error,
        )
        for target in range(width, len(mean))
    ]


def _gaussian_response(
    y: Floats, shares: Floats, fit_intercept: bool
) -> tuple[Floats, float, float]:
    """y with unit norm, its centre and its scale. A constant becomes exactly zero."""
    center = 0.0
    with np.errstate(over="ignore", invalid="ignore"):
        if fit_intercept:
            center = float(y[shares.argmax()])
            y = y - center
            shift = weighted_sum(shares, y)
            y, center = y - shift, center + shift
        y = np.where(shares > 0, y, 0.0)
        largest = float(np.abs(y).max()) or 1.0
        y /= largest
        norm = weighted_sum(shares, y * y) ** 0.5 or 1.0
    if not 1e-300 < largest * norm < 1e154:
        raise ValueError("y is too large or too small for a float64 fit; rescale it")
    return y / norm, center, largest * norm


def _null_guess(
    family: str, y: Floats, shares: Floats, offset: Floats, fit_intercept: bool
) -> tuple[float, float]:
    """Roughly the null model's intercept and curvature."""
    if y.max() > 1e150:
        raise ValueError("y is too large for a float64 fit; rescale it")
    if family == "binomial" and np.ptp(y[shares > 0]) == 0:
        raise ValueError("a training fold holds only one class of y; use fewer or stratified folds")
    mean = max(weighted_sum(shares, y), 1e-100)
    mean = min(mean, 1 - 1e-15) if family == "binomial" else mean
    intercept = FAMILIES[family].link(mean) - weighted_sum(shares, offset)
    return intercept if fit_intercept else 0.0, FAMILIES[family].variance(mean)


def from_rows(
    data: Dataset,
    weights: Floats | None,
    constraints: Constraints,
    options: Options,
    runner: Runner,
    sketch: Sketch | None = None,
) -> list[Problem]:
    """`weights` replace the data's own. A `sketch` of the same X saves making another."""
    matrix, n_rows = data.matrix, data.matrix.shape[0]
    shares = np.full(n_rows, 1 / n_rows) if weights is None else normalized(weights)
    weight, count = (float(n_rows), n_rows) if weights is None else tally(weights)
    offset = np.zeros(n_rows) if data.offset is None else data.offset
    if options.family == "gaussian":
        responses = [
            _gaussian_response(y, shares, options.fit_intercept) for y in less_offset(data)
        ]
        intercept, curvature = 0.0, 1.0
    else:
        responses = [(data.y[0], 0.0, 1.0)]
        intercept, curvature = _null_guess(
            options.family, data.y[0], shares, offset, options.fit_intercept
        )

    first = responses[0][0]
    origin, shift, deviation, covariance, reach = _native.summarize(matrix, shares, first, runner)
    check_range(deviation, data.schema, matrix)
    mean = origin + shift
    columns = standardize(mean, deviation, data.schema, constraints, options)
    if not options.fit_intercept:
        covariance += mean * weighted_sum(shares, first)
    linears = [covariance * columns.factor]
    if len(responses) > 1:
        others = np.array([response for response, _, _ in responses[1:]]) * shares
        linears.extend(
            _native.correlate(matrix, others, runner, center=columns.center, factor=columns.factor)
        )
    if (
        sketch is None
        and not isinstance(matrix, SparseColumns)
        and strategy.sketches(data, options)
    ):
        codes, step, error = _native.sketch(matrix, origin, reach, runner)
        sketch = (codes, origin, step, error)

    problems = []
    for (y, center, scale), linear in zip(responses, linears, strict=True):
        rows = SolverRows(
            matrix, columns.center, sketch, options.family, y, shares, offset,
            options.fit_intercept, intercept,
        )  # fmt: skip
        solver_input = _solver_input(rows, linear, scale, columns, strategy.exact_terms(matrix))
        problems.append(Problem(solver_input, columns, options, weight, count, center, curvature))
    return problems
