"""X at fitting time: its matrix, and the schema learned from it."""

import numpy as np

from .._types import Matrix, SparseColumns
from .frames import Frame, is_frame
from .levels import refuse_false_categories, sorted_levels
from .messages import not_finite
from .numeric import read_dense
from .schema import Schema
from .sparse import is_sparse, read_sparse

_CELLS_PER_SCAN = 1 << 20


def read_design(X: object, *, allow_empty: bool = False) -> tuple[Matrix, Schema]:
    """Does not look for NaN: a pass of the core shows it, and `raise_if_not_finite` finds it."""
    if is_frame(X):
        matrix, schema = _read_frame(Frame(X), chunk=allow_empty)
    else:
        matrix = read_sparse(X) if is_sparse(X) else read_dense(X)
        schema = Schema(matrix.shape[1])
    shape = (matrix.shape[0], schema.n_columns)
    if not shape[1] or not (shape[0] or allow_empty):
        lacking = "sample(s)" if shape[1] else "feature(s)"
        raise ValueError(
            f"X is empty: it has 0 {lacking} (shape={shape}) while a minimum of 1 is required."
        )
    return matrix, schema


def _read_frame(frame: Frame, chunk: bool) -> tuple[Matrix, Schema]:
    categories = {name: frame.categories(name) for name in frame.categorical_names()}
    levels = {name: sorted_levels(column.found) for name, column in categories.items()}
    for name, column in categories.items():
        if not column.declared:
            refuse_false_categories(name, levels[name], frame.n_rows, chunk)
    schema = Schema(len(frame.names), tuple(frame.names), levels)
    schema.require_distinct_names()
    return schema.arrange(frame, categories, "error"), schema


def raise_if_not_finite(matrix: Matrix, schema: Schema) -> None:
    """Names the first NaN or infinity in reading order, if there is one."""
    if found := _first_not_finite(matrix):
        row, column, value = found
        name = column if schema.feature_names is None else schema.feature_names[column]
        raise not_finite("X", value, f" in column {name!r}, row {row}")


def _first_not_finite(matrix: Matrix) -> tuple[int, int, float] | None:
    if isinstance(matrix, SparseColumns):
        entries = np.flatnonzero(~np.isfinite(matrix.values))
        if not entries.size:
            return None
        entry = entries[matrix.rows[entries].argmin()]
        column = int(np.searchsorted(matrix.starts, np.uintp(entry), side="right")) - 1
        return int(matrix.rows[entry]), column, matrix.values[entry]
    if matrix.dtype.kind == "f":
        step = max(1, _CELLS_PER_SCAN // max(1, matrix.shape[1]))
        for start in range(0, len(matrix), step):
            finite = np.isfinite(matrix[start : start + step])
            if not finite.all():
                row, column = divmod(int(finite.argmin()), matrix.shape[1])
                return start + row, column, matrix[start + row, column]
    return None
