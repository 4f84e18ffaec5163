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
    # The storage does not depend on the rows, so neither do the bits of a prediction.
    if shape[1] > max(100, 6 * len(spans)):
        return _sparse(spans, blocks, codes, shape)
    return _dense(spans, blocks, codes, shape)


def _dense(spans: Spans, blocks: list[Block], codes: Codes, shape: tuple[int, int]) -> Matrix:
    dtype = np.result_type(np.bool_, *(block.values.dtype for block in blocks))
    if dtype == np.int16:  # int8 beside uint8
        unsigned = [block.values for block in blocks if block.values.dtype == np.uint8]
        small = all(values.max(initial=0) < 128 for values in unsigned)
        dtype = np.dtype(np.int8 if small else np.float32)
    n_rows = shape[0]
    cells = np.zeros(n_rows * shape[1], np.int8 if dtype == np.bool_ else dtype)
    matrix = cells.reshape(shape, order="F")
    for names, values in blocks:
        matrix[:, [spans[name].start for name in names]] = values
    rows = np.arange(n_rows)
    for name, levels in codes.items():
        cells[((levels + spans[name].start) * n_rows + rows)[levels >= 0]] = 1
    return matrix


def _sparse(spans: Spans, blocks: list[Block], codes: Codes, shape: tuple[int, int]) -> Matrix:
    numeric = {
        name: column
        for block in blocks
        for name, column in zip(block.names, block.values.T, strict=True)
    }
    counts = np.zeros(shape[1] + 1, np.uintp)
    for name, span in spans.items():
        counts[span.start + 1 : span.stop + 1] = (
            np.bincount(codes[name] + 1, minlength=len(span) + 1)[1:]
            if name in codes
            else np.count_nonzero(numeric[name])
        )
    starts = np.cumsum(counts, dtype=np.uintp)
    values, rows = np.ones(starts[-1]), np.empty(starts[-1], np.uint32)
    for name, span in spans.items():
        start, stop = int(starts[span.start]), int(starts[span.stop])
        if name in codes:
            # The rows with no level sort first.
            rows[start:stop] = np.argsort(codes[name], kind="stable")[shape[0] - (stop - start) :]
        else:
            rows[start:stop] = stored = np.flatnonzero(numeric[name])
            values[start:stop] = numeric[name][stored]
    return SparseColumns(values, rows, starts, shape)
