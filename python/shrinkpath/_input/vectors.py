"""Arguments that have a value for each row."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._types import Floats, Indices
from .messages import not_finite, place
from .numeric import as_array, as_floats, as_numbers, is_missing


def check_indexes(**arguments: Any) -> None:
    """Rows are paired by position, so the pandas objects among these must have one index."""
    first = None
    for name, value in arguments.items():
        index: Any = getattr(value, "index", None)
        if not hasattr(index, "equals"):
            continue
        if first is None:
            first = name, index
        elif len(index) == len(first[1]) and not index.equals(first[1]):
            raise ValueError(
                f"the pandas indexes of {first[0]} and {name} disagree, so their rows may not "
                f"match. Align them with {name}.loc[{first[0]}.index], or pass {name}.to_numpy() "
                "to pair rows by position"
            )


def require_rows(array: NDArray[Any], n_rows: int, argument: str) -> None:
    if len(array) != n_rows:
        raise ValueError(
            f"X and {argument} differ in length: X has {n_rows} rows and {argument} has "
            f"{len(array)}"
        )


def require_finite(array: NDArray[Any], argument: str) -> None:
    finite = np.isfinite(array)
    if np.count_nonzero(finite) < finite.size:
        index = tuple(np.argwhere(~finite)[0])
        raise not_finite(argument, array[index], place(index))


def require_not_negative(vector: Floats, argument: str) -> None:
    if vector.min(initial=0.0) < 0:
        row = (vector < 0).argmax()
        raise ValueError(f"{argument} must not be negative, but is {vector[row]:g} in row {row}")


def _one_per_row(array: NDArray[Any], n_rows: int, argument: str) -> NDArray[Any]:
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(
            f"{argument} should be a 1d array, with one value for each row of X, but has shape "
            f"{array.shape}"
        )
    require_rows(array, n_rows, argument)
    return array


def read_vector(value: object, n_rows: int, argument: str) -> Floats:
    vector = as_floats(_one_per_row(as_numbers(value, argument), n_rows, argument))
    require_finite(vector, argument)
    return vector


def _vector_or_number(value: object, n_rows: int, argument: str) -> Floats:
    if isinstance(value, int | float | np.number):
        value = np.full(n_rows, value)
    return read_vector(value, n_rows, argument)


def read_offset(offset: object, n_rows: int) -> Floats:
    return _vector_or_number(offset, n_rows, "offset")


def read_weights(sample_weight: object, n_rows: int, allow_empty: bool) -> Floats:
    weights = _vector_or_number(sample_weight, n_rows, "sample_weight")
    require_not_negative(weights, "sample_weight")
    with np.errstate(over="ignore"):
        total = weights.sum()
    if total == 0 and not allow_empty:
        raise ValueError("sample_weight is all zero: at least one weight must be positive")
    if total == np.inf:
        raise ValueError("the sum of sample_weight overflows float64; scale the weights down")
    return weights


def read_labels(value: object, n_rows: int, argument: str) -> NDArray[Any]:
    """Labels of any type, none of them missing."""
    labels = as_array(value, argument)
    if labels.dtype.kind == "U" and isinstance(value, list | tuple):
        # numpy would turn a NaN among strings into the label "nan".
        _require_present(_one_per_row(np.array(value, object), n_rows, argument), argument)
    labels = _one_per_row(labels, n_rows, argument)
    if labels.dtype.kind in "fmM":
        require_finite(labels, argument)
    elif labels.dtype.kind == "O":
        _require_present(labels, argument)
    return labels


def _require_present(labels: NDArray[Any], argument: str) -> None:
    if set(map(type, labels)) != {str}:
        for row, label in enumerate(labels):
            if is_missing(label):
                raise not_finite(argument, np.nan, place([row]))


def distinct_labels(labels: NDArray[Any], argument: str) -> NDArray[Any]:
    """In sorted order."""
    if labels.dtype.kind != "O":
        return np.unique(labels)
    try:
        # Hashing first spares the sort a Python comparison for every row.
        return np.fromiter(sorted(set(labels)), object)
    except TypeError as error:
        raise TypeError(
            f"Unknown label type: the labels of {argument} must be all text or all numbers "
            f"({error})"
        ) from None


def read_labelled_groups(groups: object, n_rows: int) -> tuple[Indices, list[Any]]:
    """Each row's position among the sorted labels, and those labels."""
    labels = read_labels(groups, n_rows, "groups")
    distinct = distinct_labels(labels, "groups")
    if labels.dtype.kind != "O":
        return np.searchsorted(distinct, labels), distinct.tolist()
    codes = {label: code for code, label in enumerate(distinct)}
    return np.fromiter(map(codes.__getitem__, labels), np.intp, n_rows), distinct.tolist()


def read_groups(groups: object, n_rows: int) -> Indices:
    return read_labelled_groups(groups, n_rows)[0]
