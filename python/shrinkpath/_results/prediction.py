"""The linear predictor of new rows, for one model or a whole path."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from .. import _native
from .._input import check_indexes, is_dask, map_row_blocks, raise_if_not_finite, read_offset
from .._threads import Runner, thread_count
from .._types import Floats, Indices, Matrix, SparseColumns
from .setting import Setting

_ONE_THREAD = Runner(1)
# Starting threads costs more than they save below this many multiplications.
_THREADED_WORK = 2_000_000


def _product(matrix: Matrix, coefs: Floats, columns: Indices | None, n_jobs: int | None) -> Floats:
    entries = len(matrix.values) if isinstance(matrix, SparseColumns) else matrix.size
    is_large = entries * len(coefs) > _THREADED_WORK
    runner = Runner(thread_count(n_jobs)) if is_large else _ONE_THREAD
    if columns is None:
        return _native.predict(matrix, coefs, runner)
    return _native.predict(matrix, coefs, runner, columns=columns.astype(np.uintp))


def _is_finite(values: Floats) -> bool:
    # Several times faster than `all` on the few values of a single request.
    return bool(np.count_nonzero(np.isfinite(values)) == values.size)


def _hides_a_bad_value(matrix: Matrix, columns: Indices | None, n_jobs: int | None) -> bool:
    """Looks where a product does not: outside `columns`, and at zero coefficients if sparse."""
    if isinstance(matrix, SparseColumns):
        return not _is_finite(matrix.values)
    if columns is None or len(columns) == matrix.shape[1] or matrix.dtype.kind != "f":
        return False
    return not _is_finite(_product(matrix, np.zeros((1, matrix.shape[1])), None, n_jobs))


def linear_predictors(
    setting: Setting,
    X: object,
    offset: ArrayLike | None,
    unknown_levels: str | None,
    *,
    intercepts: Floats | float,
    coefs: Floats,
    columns: Indices | None = None,
    n_jobs: int | None = None,
) -> Floats:
    """Models x rows, lazily for Dask input.

    `coefs` is models x `columns`, and `intercepts` broadcasts over the result.
    """
    if setting.needs_offset and offset is None:
        raise ValueError("offset is required: this model was fitted with one")
    if offset is not None and not setting.needs_offset:
        raise ValueError("offset cannot be used: this model was fitted without one")
    if unknown_levels is None:
        unknown_levels = setting.unknown_levels
    elif unknown_levels not in ("error", "ignore"):
        raise ValueError(f"unknown_levels must be 'error' or 'ignore', not {unknown_levels!r}")
    schema = setting.schema
    if is_dask(X):
        of_block = partial(
            linear_predictors,
            setting,
            unknown_levels=unknown_levels,
            intercepts=intercepts,
            coefs=coefs,
            columns=columns,
            n_jobs=1,
        )
        lazy: Floats = map_row_blocks(of_block, schema, X, offset, len(coefs))
        return lazy
    matrix = schema.encode(X, unknown_levels)
    predictors = _product(matrix, coefs, columns, n_jobs)
    if not _is_finite(predictors) or _hides_a_bad_value(matrix, columns, n_jobs):
        raise_if_not_finite(matrix, schema)
        row = np.isfinite(predictors).all(axis=0).argmin()
        raise ValueError(f"the prediction for row {row} of X is too large for a float")
    predictors += intercepts
    if offset is not None:
        check_indexes(X=X, offset=offset)
        with np.errstate(over="ignore"):
            predictors += read_offset(offset, matrix.shape[0])
    return predictors
