"""Exact leave-one-out for ridge, from the decomposition that gives its path.

With the scales and the classical alpha of all rows, leaving out row i turns its residual r_i into
r_i / (1 - h_i), where h_i is the diagonal of the hat matrix.
"""

from typing import NamedTuple

import numpy as np

from .. import _native
from .._input import Dataset
from .._results import CVResult
from .._threads import Runner, run_all
from .._types import Floats, SparseColumns
from .columns import read_constraints
from .convergence import missed_gaps, warn_of
from .moment_data import MomentData, normalized
from .options import Options
from .path import grid_of, to_path
from .problems import from_moments, from_rows
from .ridge import ridge_path
from .solver import Limit
from .spectrum import Spectrum, TallSpectrum, WideSpectrum, decompose, product

_LARGEST_SIDE = 10_000
# Numbers in one block of rows: within the cache for dense X, and few passes for sparse X.
_DENSE_BLOCK, _SPARSE_BLOCK = 200_000, 20_000_000


class LeaveOneOut(NamedTuple):
    # One for each target, in which every row of positive weight is a fold.
    results: list[CVResult]
    # Of the centred, scaled and weighted X, less any unpenalized columns' span; decreasing.
    singular_values: Floats
    # The rank of the unpenalized columns, without the intercept.
    n_unpenalized: int
    # The sum of the raw weights: a classical alpha is this times an alpha of the path.
    total_weight: float


def _squared_errors(
    data: Dataset, spectrum: Spectrum, alphas: Floats, shares: Floats, threads: int
) -> Floats:
    """As targets x alphas x rows of positive weight."""
    problems, columns = spectrum.problems, spectrum.columns
    intercept = problems[0].options.fit_intercept
    used = np.flatnonzero(shares)
    # Working with the share removed keeps the digits of residuals and of 1 - h near interpolation.
    removed = alphas[:, None] / (spectrum.eigenvalues + alphas[:, None])
    interpolates = len(spectrum.eigenvalues) + intercept >= len(used)
    if interpolates and len(spectrum.eigenvalues):
        # Both are then proportional to alpha, which cancels; so alpha 0 has a limit too.
        removed = 1 / (spectrum.eigenvalues + alphas[:, None])
    errors = np.empty((len(problems), len(alphas), len(used)))

    def fill(block: slice, runner: Runner) -> None:
        rows = used[block]
        # The directions on these rows, without their root weights.
        if isinstance(spectrum, TallSpectrum):
            directions = _native.predict(
                data.matrix, spectrum.loadings, runner,
                rows=rows.view(np.uintp), center=columns.center, factor=columns.factor,
            )  # fmt: skip
        else:
            assert isinstance(spectrum, WideSpectrum)
            directions = spectrum.directions[:, rows] / spectrum.roots[rows]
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

    budget = _SPARSE_BLOCK if isinstance(data.matrix, SparseColumns) else _DENSE_BLOCK
    step = max(256, budget // (len(spectrum.eigenvalues) + len(alphas)))
    run_all(fill, [slice(first, first + step) for first in range(0, len(used), step)], threads)
    return errors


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
    errors = _squared_errors(data, spectrum, alphas, normalized(weights), options.threads)
    solved = [ridge_path(spectrum, k, alphas, runner, Limit()) for k in range(len(problems))]
    warn_of(missed_gaps(solved), options)
    results = [
        CVResult(to_path(data, problem, 0.0, path), losses.T, weights[weights > 0], [], "deviance")
        for problem, path, losses in zip(problems, solved, errors, strict=True)
    ]
    finite = spectrum.eigenvalues[np.isfinite(spectrum.eigenvalues)]
    n_unpenalized, weight = len(spectrum.eigenvalues) - len(finite), problems[0].weight
    return LeaveOneOut(results, np.sqrt(finite * weight), n_unpenalized, weight)
