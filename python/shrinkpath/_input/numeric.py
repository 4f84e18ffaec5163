"""Arrays of real numbers from array-likes, in a type that the core can read."""

from numbers import Complex, Number, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .messages import not_a_matrix, place

STORAGE_TYPES = frozenset(map(np.dtype, (np.float64, np.float32, np.int8, np.uint8)))
# Below this many cells, finding a narrower type costs more than it saves.
_WORTH_NARROWING = 4096
_MISSING_TYPES = frozenset({"NoneType", "NAType", "NaTType", "MaskedConstant"})
_REFUSED_KINDS = {"M": "dates", "m": "durations", "V": "records"}


def is_dask(value: object) -> bool:
    kind: Any = type(value)
    # An xarray object has the method even when it is in memory, and then has no graph.
    return hasattr(kind, "__dask_graph__") and (
        kind.__module__.startswith("dask") or kind.__dask_graph__(value) is not None
    )


def is_missing(value: object) -> bool:
    """None, NaN, and the markers of pandas and numpy.ma."""
    if isinstance(value, float | np.floating):
        return bool(value != value)
    return type(value).__name__ in _MISSING_TYPES


def is_number_type(kind: type) -> bool:
    if issubclass(kind, np.timedelta64):  # numpy registers it as an integer
        return False
    # A Decimal is a Number, but neither Real nor Complex.
    return issubclass(kind, Real | np.bool_) or (
        issubclass(kind, Number) and not issubclass(kind, Complex)
    )


def as_array(value: object, argument: str) -> NDArray[Any]:
    """A plain array of any type, refusing what `np.asarray` would unmask or compute."""
    if type(value) is np.ndarray:
        return value
    if is_dask(value):
        raise TypeError(
            f"{argument} is a Dask collection, which is never loaded silently. Only a Gaussian fit "
            f"on a Dask X reads it in blocks; otherwise call {argument}.compute() first"
        )
    if isinstance(value, np.ndarray) and hasattr(value, "mask") and np.ma.is_masked(value):
        where = place(np.argwhere(value.mask)[0])
        raise ValueError(f"{argument} contains a masked value{where}; fill it in or drop the row")
    try:
        return np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{argument} is not a rectangular array: {error}") from None


def as_numbers(value: object, argument: str) -> NDArray[Any]:
    """An array of booleans, integers or floats, in which a missing value is NaN."""
    array = as_array(value, argument)
    if array.dtype.kind == "O":
        return _from_objects(array, argument)
    require_real(array.dtype, argument)
    return array


def require_real(dtype: np.dtype[Any], argument: str) -> None:
    if dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {argument} has type {dtype}")
    if dtype.kind not in "biuf":
        held = _REFUSED_KINDS.get(dtype.kind, "objects" if dtype.kind == "O" else "text")
        raise TypeError(f"{argument} must hold numbers, but holds {held} ({dtype})")


def _from_objects(array: NDArray[Any], argument: str) -> NDArray[np.float64]:
    if not all(map(is_number_type, set(map(type, array.flat)))):
        array = array.copy()
        for index, value in np.ndenumerate(array):
            if is_missing(value):
                array[index] = np.nan
            elif not is_number_type(type(value)):
                raise _not_a_number(value, argument, index)
    try:
        return array.astype(np.float64)
    except OverflowError:
        raise ValueError(f"{argument} contains a number too large for float64") from None


def _not_a_number(value: object, argument: str, index: tuple[int, ...]) -> Exception:
    kind = type(value).__name__
    if not index:
        return TypeError(f"{argument} must be an array of numbers, not {kind}")
    found = f"{argument} contains {value!r:.60} ({kind}){place(index)}"
    if isinstance(value, complex | np.complexfloating):
        return ValueError(f"Complex data not supported: {found}")
    # scikit-learn's estimator checks look for the last words.
    return TypeError(
        f"{found}. Each value of this argument must be numeric: a string is read only as a "
        "category in a data frame, and anything else has to be a real number"
    )


def as_floats(array: NDArray[Any]) -> NDArray[np.float64]:
    """Real numbers as aligned, contiguous float64, copied only if they are not already."""
    if array.dtype == np.float64 and array.flags.c_contiguous and array.flags.aligned:
        return array
    with np.errstate(over="ignore"):  # a long double becomes infinity, which is reported
        return array.astype(np.float64, order="C")


def to_storage(array: NDArray[Any]) -> NDArray[Any]:
    """Real numbers in the smallest of the core's types that holds them, uncopied if possible."""
    if array.dtype == np.bool_:
        return array.view(np.uint8)
    if array.dtype in STORAGE_TYPES and array.flags.aligned:
        return array
    with np.errstate(over="ignore"):
        return array.astype(_storage_type(array))


def _storage_type(array: NDArray[Any]) -> type[np.number[Any]]:
    if array.dtype.kind == "f":
        return np.float32 if array.itemsize <= 4 else np.float64
    if array.size < _WORTH_NARROWING:
        return np.float64
    low, high = int(array.min()), int(array.max())
    if low >= -128 and high <= 127:
        return np.int8
    if low >= 0 and high <= 255:
        return np.uint8
    return np.float32 if max(-low, high) <= 2**24 else np.float64


def read_dense(X: object) -> NDArray[Any]:
    array = as_numbers(X, "X")
    if array.ndim != 2:
        raise not_a_matrix(array.shape)
    return to_storage(array)
