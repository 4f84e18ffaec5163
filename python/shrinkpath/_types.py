"""The array types that every layer shares."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]


class SparseColumns(NamedTuple):
    """A valid CSC matrix in contiguous arrays, with increasing rows in each column."""

    values: Floats
    rows: NDArray[np.uint32]
    starts: NDArray[np.uintp]
    shape: tuple[int, int]


# A dense matrix is aligned, native-endian float64, float32, int8 or uint8, with any strides.
Matrix: TypeAlias = NDArray[Any] | SparseColumns
