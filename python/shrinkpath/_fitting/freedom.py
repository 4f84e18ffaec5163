"""The degrees of freedom of Gaussian fits: how far fitted values follow y, summed over the rows.

Near a solution, the terms that are neither zero nor at a bound move as a ridge fit on their own
columns Z would. So the degrees of freedom are the trace of Z (Z'Z + L)^-1 Z', where the diagonal L
is the L2 part of the penalty. The intercept is not counted.
"""

from dataclasses import replace

import numpy as np

from .. import _native
from .._input import Dataset, Schema
from .._solutions import Solutions
from .._threads import Runner
from .._types import Floats, Indices, Matrix, SparseColumns
from .columns import Constraints
from .moment_data import MomentData
from .problems import from_moments
from .ridge import decomposition_pays
from .solver import Problem
from .spectrum import decompose

# Every alpha factors a matrix whose side is the smaller of the number of rows and of terms.
_LARGEST_SIDE = 5000


def degrees_of_freedom(
    data: Dataset | MomentData, problem: Problem, solved: Solutions, l1_ratio: float, runner: Runner
) -> Floats:
    if not len(solved.alphas):
        return np.empty(0)
    if decomposition_pays([problem], solved.alphas, l1_ratio):
        shares: Floats = decompose([problem], runner).shrinkage(solved.alphas).sum(axis=1)
        return shares
    supports = _moving_terms(problem.columns.constraints, solved)
    if l1_ratio == 1:
        return np.array([len(support) for support in supports], dtype=np.float64)

    rows = problem.data.rows
    n_rows = np.inf if rows is None else rows.matrix.shape[0]
    if min(n_rows, largest := max(map(len, supports))) > _LARGEST_SIDE:
        raise ValueError(
            f"the degrees of freedom of {largest} terms with an L2 part are too costly; "
            f"use l1_ratio=1, max_nonzero={_LARGEST_SIDE} or cross-validation"
        )
    narrow = [support for support in supports if len(support) <= n_rows]
    used = np.unique(np.concatenate([np.empty(0, np.intp), *narrow]))
    gram, columns = _gram(data, problem, used, runner), problem.columns
    ridge, freedom = columns.ridge * (1 - l1_ratio), np.zeros(len(supports))
    for index, support in enumerate(supports):
        # A penalty just above rounding error makes unpenalized columns count as their rank.
        least = 1e-13 * max(len(support), 1000)
        with np.errstate(over="ignore"):
            stretch = np.maximum(solved.alphas[index] * ridge[support], least) ** -0.5
        if rows is not None and len(support) > n_rows:
            center, factor = columns.center[support], columns.factor[support] * stretch
            products = _native.kernel(_take(rows.matrix, support), center, factor, runner)
            sides = np.sqrt(rows.weights)
        else:
            places = np.searchsorted(used, support)
            products, sides = gram[np.ix_(places, places)], stretch
        freedom[index] = _shares_kept(products * np.outer(sides, sides))
    return freedom


def _moving_terms(constraints: Constraints, solved: Solutions) -> list[Indices]:
    columns, values = solved.columns, solved.values
    inside = (constraints.lower[columns] < values) & (values < constraints.upper[columns])
    spans = map(slice, solved.starts[:-1], solved.starts[1:])
    return [columns[span][inside[span]] for span in spans]


def _shares_kept(products: Floats) -> float:
    """The sum of e / (e + 1) over the eigenvalues, without finding them. Overwrites `products`."""
    from scipy.linalg import cholesky, lapack

    if not products.size:
        return 0.0
    products.flat[:: len(products) + 1] += 1
    root = cholesky(products.T, overwrite_a=True, check_finite=False)
    inverse, _ = lapack.dtrtri(root, overwrite_c=True)
    return len(products) - float(np.einsum("ij,ij->", inverse, inverse))


def _gram(data: Dataset | MomentData, problem: Problem, used: Indices, runner: Runner) -> Floats:
    """Its leading block is the products of the `used` columns, at unit norm."""
    if problem.data.gram is not None:
        return problem.data.gram[np.ix_(used, used)]
    if not len(used):
        return np.empty((0, 0))
    assert isinstance(data, Dataset)
    part = replace(data, matrix=_take(data.matrix, used), schema=Schema(len(used)))
    endless = np.full(len(used), np.inf)
    free = Constraints(np.ones(len(used)), -endless, endless, is_bounded=False)
    gram = from_moments(MomentData.from_dataset(part, runner), free, problem.options)[0].data.gram
    assert gram is not None
    return gram


def _take(matrix: Matrix, columns: Indices) -> Matrix:
    if not isinstance(matrix, SparseColumns):
        return matrix[:, columns]
    first, last = (matrix.starts[columns + step].astype(np.intp) for step in (0, 1))
    starts = np.concatenate(([0], np.cumsum(last - first)))
    entries = np.arange(starts[-1]) + np.repeat(first - starts[:-1], last - first)
    shape = (matrix.shape[0], len(columns))
    return SparseColumns(
        matrix.values[entries], matrix.rows[entries], starts.astype(np.uintp), shape
    )
