"""Exact leave-one-out for ridge, from the decomposition that gives its path.

With the scales and the classical alpha of all rows, leaving out row i turns its residual r_i into
r_i / (1 - h_i), where h_i is the diagonal of the hat matrix.
"""

from typing import NamedTuple

import numpy as np

from .._input import Dataset
from .._results import CVResult
from .._results.curve import mean_and_error
from .._threads import Runner, run_all
from .._types import Floats, Indices, SparseColumns
from .algebra import product
from .columns import read_constraints
from .convergence import missed_gaps, warn_of
from .grid import MOST_EXTENSIONS, continuation, is_still_falling
from .moment_data import MomentData, normalized
from .options import Options
from .path import grid_of, to_path
from .problems import from_moments, from_rows
from .ridge import ridge_paths
from .solver import Limit
from .spectrum import Spectrum, decompose

_LARGEST_SIDE = 10_000
# Numbers in one block of rows: within the cache for dense X, and few passes for sparse X.
_DENSE_BLOCK, _SPARSE_BLOCK = 200_000, 20_000_000


class LeaveOneOut(NamedTuple):
    # One for each target, in which every row that bears on alpha is a fold.
    results: list[CVResult]
    # Of the centred, scaled and weighted X, less any unpenalized columns' span; decreasing.
    singular_values: Floats
    # The rank of the unpenalized columns, without the intercept.
    n_unpenalized: int
    # The sum of the raw weights: a classical alpha is this times an alpha of the path.
    total_weight: float


def _blocks(data: Dataset, n_rows: int, width: int) -> list[slice]:
    budget = _SPARSE_BLOCK if isinstance(data.matrix, SparseColumns) else _DENSE_BLOCK
    step = max(256, budget // width)
    return [slice(first, first + step) for first in range(0, n_rows, step)]


def _squared_errors(
    data: Dataset, spectrum: Spectrum, alphas: Floats, shares: Floats, used: Indices, threads: int
) -> Floats:
    """As targets x alphas x the rows `used`."""
    problems = spectrum.problems
    intercept = problems[0].options.fit_intercept
    # Working with the share removed keeps the digits of residuals and of 1 - h near interpolation.
    removed = alphas[:, None] / (spectrum.eigenvalues + alphas[:, None])
    interpolates = len(spectrum.eigenvalues) + intercept >= np.count_nonzero(shares)
    if interpolates and len(spectrum.eigenvalues):
        # Both are then proportional to alpha, which cancels; so alpha 0 has a limit too.
        removed = 1 / (spectrum.eigenvalues + alphas[:, None])
    errors = np.empty((len(problems), len(alphas), len(used)))

    def fill(block: slice, runner: Runner) -> None:
        rows = used[block]
        directions = spectrum.directions_on(data.matrix, rows, runner)
        squares = directions * directions
        # (1 - h) / weight.
        slack = product(removed, squares, runner)
        if not interpolates:
            slack += np.maximum(1 / shares[rows] - intercept - squares.sum(axis=0), 0.0)
        slack *= shares[rows]
        for target, problem in enumerate(problems):
            projection = spectrum.projections[target] * problem.data.response_scale
            residuals = product(removed * projection, directions, runner)
            if not interpolates:
                y = data.y[target, rows] - (0.0 if data.offset is None else data.offset[rows])
                fitted = product(projection[None], directions, runner)
                residuals += (y - problem.response_center) - fitted
            with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
                residuals /= slack
                np.square(residuals, out=errors[target, :, block])

    run_all(fill, _blocks(data, len(used), len(spectrum.eigenvalues) + len(alphas)), threads)
    return errors


def _informative_rows(data: Dataset, spectrum: Spectrum, shares: Floats, runner: Runner) -> Indices:
    """The rows of positive weight, less those that an unpenalized term fits whatever their y."""
    rows, n_free = np.flatnonzero(shares), spectrum.singular_values()[1]
    if not n_free:
        return rows
    leverage = np.full(len(rows), float(spectrum.problems[0].options.fit_intercept))
    for block in _blocks(data, len(rows), len(spectrum.eigenvalues)):
        leverage[block] += (
            spectrum.directions_on(data.matrix, rows[block], runner)[:n_free] ** 2
        ).sum(axis=0)
    rows = np.compress(leverage * shares[rows] < 1 - 1e-9, rows)
    if not len(rows):
        raise ValueError(
            "the unpenalized terms fit every row, so leave-one-out cannot choose alpha"
        )
    return rows


def leave_one_out(data: Dataset, options: Options) -> LeaveOneOut:
    """For Gaussian ridge. Given alphas are classical."""
    constraints, runner = read_constraints(data.schema, options), Runner(options.threads)
    n_rows, width = data.matrix.shape
    if constraints.is_bounded:
        raise ValueError("leave-one-out has no closed form with bounds or positive; use cv=10")
    if min(n_rows, width) > _LARGEST_SIDE:
        raise ValueError(f"X of {n_rows} x {width} is too large to decompose; use cv=10")
    weights = np.ones(n_rows) if data.weights is None else data.weights
    if np.count_nonzero(weights) < 2:
        raise ValueError("leave-one-out needs two rows of positive weight, but n_samples=1")
    if width < n_rows:
        problems = from_moments(MomentData.from_dataset(data, runner), constraints, options)
    else:
        problems = from_rows(data, data.weights, constraints, options, runner)

    spectrum = decompose(problems, runner)
    alphas = grid_of(problems[0], 0.0, runner, classical=True)
    shares = normalized(weights)
    rows = _informative_rows(data, spectrum, shares, runner)
    errors = _squared_errors(data, spectrum, alphas, shares, rows, options.threads)
    for _ in range(MOST_EXTENSIONS if options.is_automatic else 0):
        means = (mean_and_error(losses.T, weights[rows])[0] for losses in errors)
        if not any(is_still_falling(alphas, mean) for mean in means):
            break
        more = continuation(alphas)
        further = _squared_errors(data, spectrum, more, shares, rows, options.threads)
        alphas, errors = np.concatenate((alphas, more)), np.concatenate((errors, further), axis=1)
    solved = list(ridge_paths(spectrum, [alphas] * len(problems), runner, Limit()))
    warn_of(missed_gaps(solved), options)
    results = [
        CVResult(to_path(data, problem, 0.0, path), losses.T, weights[rows], [], "deviance")
        for problem, path, losses in zip(problems, solved, errors, strict=True)
    ]
    return LeaveOneOut(results, *spectrum.singular_values(), problems[0].weight)
