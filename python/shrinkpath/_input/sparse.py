"""Any scipy sparse matrix as `SparseColumns`.

scipy's compiled routines trust a matrix's structure and its cached flags, and some of its methods
work in place. So the arrays are checked here first, and then wrapped in an object of our own.
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._types import SparseColumns
from .messages import not_a_matrix
from .numeric import as_floats, require_real


def is_sparse(X: object) -> bool:
    module = sys.modules.get("scipy.sparse")
    return module is not None and bool(module.issparse(X))


def read_sparse(X: Any) -> SparseColumns:
    if len(X.shape) != 2:
        raise not_a_matrix(X.shape)
    n_rows, n_columns = map(int, X.shape)
    if n_rows >= 2**32:
        raise ValueError(f"a sparse X must have fewer than 2**32 rows, but has {n_rows}")
    require_real(X.dtype, "X")
    columns = _CHECKED[X.format](X).tocsc()
    if not columns.has_canonical_format:
        if X.format == "csc":  # the one format whose arrays are still the caller's
            columns = columns.copy()
        columns.sum_duplicates()
    rows = columns.indices
    rows = rows.view(np.uint32) if rows.dtype == np.int32 else rows.astype(np.uint32)
    starts = columns.indptr.astype(np.uintp)
    return SparseColumns(as_floats(columns.data), rows, starts, (n_rows, n_columns))


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise ValueError(f"X has a corrupt sparse structure: {otherwise}")


def _plain(array: NDArray[Any]) -> NDArray[Any]:
    return np.require(array, array.dtype.newbyteorder("="), ["C", "A"])


def _values(data: object, ndim: int) -> NDArray[Any]:
    values = np.asarray(data)
    _require(values.ndim == ndim, f"its data has shape {values.shape}")
    return _plain(values.astype(np.float32) if values.dtype == np.float16 else values)


def _integers(array: object, name: str) -> NDArray[Any]:
    integers = np.asarray(array)
    _require(integers.ndim == 1 and integers.dtype.kind in "iu", f"{name} is not an integer vector")
    return _plain(integers)


def _require_below(indices: NDArray[Any], limit: int) -> None:
    if indices.size:
        for index in int(indices.min()), int(indices.max()):
            _require(0 <= index < limit, f"index {index} is out of range for a size of {limit}")


def _compressed_arrays(X: Any, major: int, minor: int, ndim: int) -> tuple[NDArray[Any], ...]:
    values = _values(X.data, ndim)
    indices, starts = _integers(X.indices, "indices"), _integers(X.indptr, "indptr")
    _require(len(starts) == major + 1, f"indptr has {len(starts)} entries, not {major + 1}")
    _require(starts[0] == 0, "indptr does not start at 0")
    _require((starts[:-1] <= starts[1:]).all(), "indptr decreases")
    _require(len(values) == len(indices), "data and indices differ in length")
    stored = int(starts[-1])
    _require(stored <= len(indices), "indptr points past the end of indices")
    _require_below(indices[:stored], minor)
    return values[:stored], indices[:stored], starts


def _csc(X: Any) -> Any:
    from scipy.sparse import csc_array

    return csc_array(_compressed_arrays(X, X.shape[1], X.shape[0], 1), shape=X.shape)


def _csr(X: Any) -> Any:
    from scipy.sparse import csr_array

    return csr_array(_compressed_arrays(X, X.shape[0], X.shape[1], 1), shape=X.shape)


def _bsr(X: Any) -> Any:
    from scipy.sparse import bsr_array

    height, width = _values(X.data, 3).shape[1:]
    n_rows, n_columns = X.shape
    _require(
        height and width and n_rows % height == 0 and n_columns % width == 0,
        "its blocks do not tile its shape",
    )
    return bsr_array(_compressed_arrays(X, n_rows // height, n_columns // width, 3), shape=X.shape)


def _coo(X: Any) -> Any:
    from scipy.sparse import coo_array

    values = _values(X.data, 1)
    _require(len(X.coords) == 2, "it does not have two vectors of coordinates")
    coords = tuple(map(_integers, X.coords, ("row", "col")))
    for indices, limit in zip(coords, X.shape, strict=True):
        _require(len(indices) == len(values), "data and coordinates differ in length")
        _require_below(indices, limit)
    return coo_array((values, coords), shape=X.shape)


def _dia(X: Any) -> Any:
    from scipy.sparse import dia_array

    values, offsets = _values(X.data, 2), _integers(X.offsets, "offsets")
    _require(len(values) == len(offsets), "data and offsets differ in length")
    _require(len(np.unique(offsets)) == len(offsets), "an offset is repeated")
    inside = (offsets > -X.shape[0]) & (offsets < X.shape[1])
    if not inside.all():
        values, offsets = values[inside], offsets[inside]
    return dia_array((values, offsets), shape=X.shape)


def _lil(X: Any) -> Any:
    lengths = list(map(len, X.rows))
    _require(len(lengths) == X.shape[0], "it does not have a list for each row")
    _require(lengths == list(map(len, X.data)), "rows and data differ in length")
    try:
        return _csr(X.tocsr())
    except OverflowError:
        raise ValueError("X has a corrupt sparse structure: an entry is out of range") from None


def _dok(X: Any) -> Any:
    return _coo(X.tocoo())


_CHECKED = {
    "csc": _csc,
    "csr": _csr,
    "bsr": _bsr,
    "coo": _coo,
    "dia": _dia,
    "lil": _lil,
    "dok": _dok,
}
