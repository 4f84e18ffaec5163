"""Which rows each fold trains on, and which it holds out."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._input import Dataset, read_groups
from .._types import Floats, Indices
from .options import whole_number


class Split(NamedTuple):
    """How often each row is used: booleans, unless some row is listed twice."""

    train: NDArray[Any]
    test: NDArray[Any]


def weights_of(data: Dataset, uses: NDArray[Any]) -> Floats:
    """The raw weights of one side of a split."""
    return uses.astype(np.float64) if data.weights is None else uses * data.weights


def deal(n_folds: int, random_state: Any, keys: list[NDArray[Any]]) -> Indices:
    """A fold for each item, dealt in the order of `keys` to spread those evenly. Ties shuffle."""
    order = np.random.default_rng(random_state).permutation(len(keys[0]))
    if any(np.ptp(key) for key in keys):
        order = order[np.lexsort([key[order] for key in keys])]
    folds = np.empty(len(order), dtype=np.intp)
    folds[order] = np.arange(len(order)) % n_folds
    return folds


def _automatic(data: Dataset, n_folds: int, groups: Any, random_state: Any) -> list[Split]:
    n_rows = data.matrix.shape[0]
    # Rows of zero weight take no part, so that they equal dropped rows.
    used = np.ones(n_rows, dtype=bool) if data.weights is None else data.weights > 0
    positives = data.y[0][used] if data.classes is not None else np.zeros(used.sum())
    if groups is None:
        units, keys, what = np.arange(len(positives)), [positives], "rows (n_samples"
    else:
        units = np.unique(read_groups(groups, n_rows)[used], return_inverse=True)[1]
        keys, what = [-np.bincount(units), -np.bincount(units, positives)], "groups (n_groups"
    if n_folds > len(keys[0]):
        raise ValueError(f"cv={n_folds} asks for more folds than there are {what}={len(keys[0])})")
    folds = np.full(n_rows, -1)
    folds[used] = deal(n_folds, random_state, keys)[units]
    return [Split(folds != fold, folds == fold) for fold in range(n_folds)]


def _uses(indices: Any, n_rows: int, fold: int) -> NDArray[Any]:
    indices = np.asarray(indices)
    if indices.dtype == bool and indices.shape == (n_rows,):
        return indices  # type: ignore[no-any-return]
    if indices.size == 0:
        raise ValueError(f"fold {fold} of cv has an empty train or test set")
    if indices.ndim != 1 or indices.dtype.kind not in "iu":
        raise TypeError(f"fold {fold} of cv must hold two flat lists of integer row indices")
    for index in (indices.min(), indices.max()):
        if not 0 <= index < n_rows:
            raise ValueError(
                f"fold {fold} of cv has the row index {index}, out of range for {n_rows} rows"
            )
    used = np.zeros(n_rows, dtype=bool)
    used[indices] = True
    if np.count_nonzero(used) == len(indices):
        return used
    return np.bincount(indices.astype(np.intp), minlength=n_rows)


def read_splits(data: Dataset, cv: Any, groups: Any, random_state: Any) -> list[Split]:
    """The folds that hold out some weight."""
    if isinstance(cv, Integral):
        return _automatic(data, whole_number("cv", cv, 2), groups, random_state)
    n_rows = data.matrix.shape[0]
    if hasattr(cv, "split") and not isinstance(cv, str):
        grouping = {} if groups is None else {"groups": read_groups(groups, n_rows)}
        # Splitters need only the number of rows of X.
        cv = cv.split(np.empty((n_rows, 0)), data.y[0], **grouping)
    if isinstance(cv, str) or not isinstance(cv, Iterable):
        raise TypeError(f"cv must be a count, a splitter or (train, test) pairs, not {cv!r}")
    splits = []
    for fold, pair in enumerate(cv):
        if not hasattr(pair, "__len__") or len(pair) != 2:
            raise TypeError(f"fold {fold} of cv must be a pair (train, test)")
        split = Split(*(_uses(indices, n_rows, fold) for indices in pair))
        train, test = (uses if data.weights is None else uses * data.weights for uses in split)
        if not train.any():
            raise ValueError(f"fold {fold} of cv has no training row of positive weight")
        if test.any():
            splits.append(split)
    if not splits:
        raise ValueError("cv has no fold that holds out a row of positive weight")
    return splits
