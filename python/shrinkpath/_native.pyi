"""The Rust core. Every function releases the GIL, and takes vectors as the rows of a matrix.

A column is read as `(x - center) * factor`; both have a value for every column of the matrix.
One-dimensional arguments are contiguous. No function checks that values are finite: a NaN or an
infinity in the input shows as one in the output.
"""

import numpy as np
from numpy.typing import NDArray

from ._fitting.solver import SolverInput
from ._threads import Runner
from ._types import Floats, Matrix

__all__ = [
    "__version__",
    "correlate",
    "decompose",
    "kernel",
    "kernel_set",
    "merge_moments",
    "moments",
    "predict",
    "sketch",
    "solve_path",
    "solve_shifted",
    "summarize",
]
__version__: str

def kernel_set() -> str:
    """The vector instructions in use: "avx512", "avx2", "neon" or "baseline"."""

def summarize(matrix: Matrix, weights: Floats, target: Floats, runner: Runner) -> list[Floats]:
    """Each column's origin, shift, deviation, covariance with `target`, and reach.

    The weights sum to 1. The mean is origin + shift; reach is the largest |x - origin|.
    """

def moments(
    matrix: Matrix, targets: Matrix, rows: NDArray[np.uintp] | None, weights: Floats, runner: Runner
) -> tuple[Floats, Floats, Floats, Floats]:
    """The origin, shift, deviation and correlation matrix of [matrix, targets].

    `rows` are increasing. There is a weight for every row, and those of `rows` sum to 1.
    """

def merge_moments(
    parts: list[tuple[float, Floats, Floats, Floats, Floats]], runner: Runner
) -> tuple[Floats, Floats, Floats, Floats]:
    """Joins results of `moments`, each preceded by its positive total weight."""

def sketch(
    matrix: Matrix, origin: Floats, reach: Floats, runner: Runner
) -> tuple[NDArray[np.uint16], Floats, Floats]:
    """Dense columns in 8 bits, with each one's step and rounding error."""

def predict(
    matrix: Matrix,
    coefs: Floats,
    runner: Runner,
    *,
    rows: NDArray[np.uintp] | None = None,
    columns: NDArray[np.uintp] | None = None,
    center: Floats | None = None,
    factor: Floats | None = None,
) -> Floats:
    """`coefs @ matrix[rows][:, columns].T`."""

def correlate(
    matrix: Matrix,
    vectors: Floats,
    runner: Runner,
    *,
    center: Floats | None = None,
    factor: Floats | None = None,
) -> Floats:
    """`vectors @ matrix`."""

def kernel(matrix: Matrix, center: Floats | None, factor: Floats | None, runner: Runner) -> Floats:
    """`matrix @ matrix.T`."""

def decompose(matrix: Floats, symmetric: bool, runner: Runner) -> tuple[Floats, Floats]:
    """Increasing eigenvalues, or else decreasing singular values; and the left vectors as rows."""

def solve_shifted(matrix: Floats, shift: float, vectors: Floats, runner: Runner) -> Floats:
    """`vectors @ inverse(matrix + shift * I)`, where that sum is positive definite."""

def solve_path(
    data: SolverInput,
    alphas: Floats,
    runner: Runner,
    *,
    l1_ratio: float,
    tol: float,
    max_iter: int,
    max_nonzero: int,
    max_explained: float,
    start: Floats | None,
) -> tuple[
    float,
    tuple[NDArray[np.int64], NDArray[np.int64], Floats],
    Floats,
    Floats,
    NDArray[np.int64],
    Floats,
]:
    """The alpha at which the first term enters, then for each of the decreasing alphas reached:

    sparse coefficients (row ends, columns, values), the linear predictor at the centre of the
    columns, the gap, the steps taken, and the share of deviance explained.
    """
