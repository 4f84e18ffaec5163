"""Dense linear algebra through the native module, which obeys `n_jobs` and never varies with it."""

import numpy as np

from .. import _native
from .._threads import Runner
from .._types import Floats

EPS = float(np.finfo(np.float64).eps)


def product(left: Floats, right: Floats, runner: Runner) -> Floats:
    """`left @ right`."""
    return _native.predict(right.T, left, runner)


def eigen(matrix: Floats, runner: Runner, size: float = 0.0) -> tuple[Floats, Floats]:
    """The decreasing eigenvalues that exceed the rounding of `size`, and their vectors as rows."""
    if not matrix.size:
        return np.empty(0), matrix
    values, vectors = _native.decompose(matrix, True, runner)
    kept = np.flatnonzero(values > EPS * (16 + len(values) / 4) * max(values[-1], size))[::-1]
    return values[kept], vectors[kept]


def inverse_root(gram: Floats, runner: Runner) -> Floats:
    """Rows of coefficients that make orthonormal combinations of the columns."""
    values, vectors = eigen(gram, runner)
    return vectors / np.sqrt(values)[:, None]
