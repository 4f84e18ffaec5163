"""Which way to the answer costs least. No choice changes an answer beyond rounding or `tol`."""

from .._input import Dataset
from .._types import Matrix, SparseColumns
from .options import Options

# Dense fits with up to this many terms are solved to rounding error, and so are small sparse ones.
EXACT_TERMS = 2000
# A pilot fit reads one row in this many; a prime, so as not to follow a period in the rows.
PILOT_STRIDE = 19


def exact_terms(matrix: Matrix) -> int:
    n_rows, width = matrix.shape
    is_small = width <= 500 or n_rows * width <= 1_000_000
    return EXACT_TERMS if is_small or not isinstance(matrix, SparseColumns) else 0


def largest_decomposition(matrix: Matrix) -> int:
    """The size up to which a ridge path is cheaper by decomposition than by iteration."""
    return 2000 if isinstance(matrix, SparseColumns) else 6000


def uses_moments(data: Dataset, options: Options, n_folds: int = 0) -> bool:
    """Whether to multiply all columns at once, instead of those that screening picks.

    For each value of X, all products cost width / 2 multiply-adds. Screening costs some 250 for
    a path and 50 for one alpha, besides the products of the columns that enter.
    """
    matrix, n_rows, width = data.matrix, len(data.y[0]), data.schema.n_features
    if options.family != "gaussian":
        return False
    if not any(options.l1_ratios):
        return width <= min(max(n_rows, 64), largest_decomposition(matrix))
    if width <= 64:
        return True
    if isinstance(matrix, SparseColumns):
        stored = len(matrix.values)
        return width <= min(n_rows, 2000) and width**2 <= 12 * stored <= 4800 * n_rows
    fits = (n_folds + 1) * len(data.y)
    if width > (3000 if fits > 1 else 2500) or width > 1.5 * n_rows:
        return False
    if options.max_nonzero is not None and 3 * options.max_nonzero < width:
        return width <= 500 * fits
    return options.n_alphas > 5 or width <= 100 * fits


def uses_pilot(data: Dataset, options: Options) -> bool:
    """Whether a fit to a sample should choose the first working set, when passes are dear."""
    n_rows, width = data.matrix.shape
    return (
        options.family == "gaussian"
        and options.n_alphas <= 5
        and not isinstance(data.matrix, SparseColumns)
        and n_rows >= 4 * PILOT_STRIDE * width
        and not uses_moments(data, options)
    )


def sketches(data: Dataset, options: Options) -> bool:
    """Whether optimality checks on dense X should read an 8-bit sketch.

    Its error bound grows with the root of the number of rows, so it serves wide data only.
    """
    n_rows, width = data.matrix.shape
    return any(options.l1_ratios) and width >= max(2 * n_rows, 256)
