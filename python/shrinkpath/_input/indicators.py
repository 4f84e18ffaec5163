"""Lays a frame's numeric columns and the indicators of its categories side by side."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._types import Matrix, SparseColumns
from .frames import Block

# Where each column's features are, by name.
Spans = Mapping[str, range]
# For each categorical column, the position of each row's level, or -1 for no level.
Codes = Mapping[str, NDArray[Any]]


def assemble(spans: Spans, blocks: list[Block], codes: Codes, shape: tuple[int, int]) -> Matrix:
    if len(blocks) == 1 and not codes:
        return blocks[0].values
    dense = [(names, values) for names, values in blocks if isinstance(values, np.ndarray)]
    # The storage does not depend on the rows, so neither do the bits of a prediction.
    if len(dense) < len(blocks) or shape[1] > max(100, 6 * len(spans)):
        return _sparse(spans, blocks, codes, shape)
    return _dense(spans, dense, codes, shape)


def _dense(
    spans: Spans, blocks: list[tuple[list[str], NDArray[Any]]], codes: Codes, shape: tuple[int, int]
) -> Matrix:
    dtype = np.result_type(np.bool_, *{values.dtype for _, values in blocks})
    if dtype == np.int16:  # int8 beside uint8
        unsigned = [values for _, values in blocks if values.dtype == np.uint8]
        small = all(values.max(initial=0) < 128 for values in unsigned)
        dtype = np.dtype(np.int8 if small else np.float32)
    n_rows = shape[0]
    cells = np.zeros(n_rows * shape[1], np.int8 if dtype == np.bool_ else dtype)
    matrix = cells.reshape(shape, order="F")
    for names, values in blocks:
        matrix[:, [spans[name].start for name in names]] = values
    if codes:
        levels = np.array(list(codes.values()))
        starts = np.array([spans[name].start for name in codes])[:, None]
        cells[((levels + starts) * n_rows + np.arange(n_rows))[levels >= 0]] = 1
    return matrix


def _sparse(spans: Spans, blocks: list[Block], codes: Codes, shape: tuple[int, int]) -> Matrix:
    numeric = {name: (values, at) for names, values in blocks for at, name in enumerate(names)}
    counts = np.zeros(shape[1] + 1, np.uintp)
    for name, span in spans.items():
        counts[span.start + 1 : span.stop + 1] = (
            np.bincount(codes[name] + 1, minlength=len(span) + 1)[1:]
            if name in codes
            else len(_stored(*numeric[name])[0])
        )
    starts = np.cumsum(counts, dtype=np.uintp)
    values, rows = np.ones(starts[-1]), np.empty(starts[-1], np.uint32)
    for name, span in spans.items():
        start, stop = int(starts[span.start]), int(starts[span.stop])
        if name in codes:
            # The rows with no level sort first.
            rows[start:stop] = np.argsort(codes[name], kind="stable")[shape[0] - (stop - start) :]
        else:
            rows[start:stop], values[start:stop] = _stored(*numeric[name])
    return SparseColumns(values, rows, starts, shape)


def _stored(matrix: Matrix, column: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """The rows and values of a column's entries."""
    if isinstance(matrix, SparseColumns):
        entries = slice(*matrix.starts[column : column + 2].tolist())
        return matrix.rows[entries], matrix.values[entries]
    rows = np.flatnonzero(matrix[:, column])
    return rows, matrix[rows, column]
