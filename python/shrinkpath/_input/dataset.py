"""Everything that a fit reads from its rows, checked together."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._families import FAMILIES
from .._types import Floats, Matrix
from .design import read_design
from .messages import listing
from .numeric import as_floats, as_numbers, require_real
from .schema import Schema
from .vectors import (
    check_indexes,
    distinct_labels,
    read_labels,
    read_offset,
    read_vector,
    read_weights,
    require_finite,
    require_not_negative,
    require_rows,
)


@dataclass(frozen=True)
class Dataset:
    matrix: Matrix
    schema: Schema
    # Targets by rows; binomial labels are coded 0 and 1, in the order of `classes`.
    y: Floats
    weights: Floats | None
    offset: Floats | None
    classes: NDArray[Any] | None


def read_dataset(
    X: object,
    y: object,
    *,
    family: str = "gaussian",
    sample_weight: object = None,
    offset: object = None,
    many_targets: bool = False,
    allow_empty: bool = False,
) -> Dataset:
    """`allow_empty` is for a chunk of a stream, which may have no rows or no weight."""
    if not isinstance(family, str) or family not in FAMILIES:
        raise ValueError(f"family must be one of {listing(FAMILIES)}, not {family!r}")
    if y is None:
        raise ValueError("fitting requires y to be passed, but the target y is None")
    matrix, schema = read_design(X, allow_empty=allow_empty)
    n_rows = matrix.shape[0]
    check_indexes(X=X, y=y, sample_weight=sample_weight, offset=offset)
    weights = None if sample_weight is None else read_weights(sample_weight, n_rows, allow_empty)
    classes = None
    if family == "binomial":
        targets, classes = _read_classes(y, n_rows, weights)
    else:
        targets = _read_targets(y, n_rows, many_targets)
    if family == "poisson":
        for counts in targets:
            require_not_negative(counts, "y, a count in the Poisson family,")
    offsets = None if offset is None else read_offset(offset, n_rows)
    return Dataset(matrix, schema, targets, weights, offsets, classes)


def _read_targets(y: object, n_rows: int, many_targets: bool) -> Floats:
    values = as_numbers(y, "y")
    if not (many_targets and values.ndim == 2 and values.shape[1] > 1):
        return read_vector(values, n_rows, "y")[None]
    require_rows(values, n_rows, "y")
    targets = as_floats(values.T)
    require_finite(targets.T, "y")
    return targets


def _read_classes(y: object, n_rows: int, weights: Floats | None) -> tuple[Floats, NDArray[Any]]:
    labels = read_labels(y, n_rows, "y")
    if labels.dtype.kind in "cmMV":
        require_real(labels.dtype, "y")
    classes = distinct_labels(labels if weights is None else labels[weights > 0], "y")
    if len(classes) == 2:
        return (labels == classes[1]).astype(np.float64)[None], classes
    found = listing(classes.tolist())
    if len(classes) < 2:
        among = "" if weights is None else " among the rows of positive sample_weight"
        raise ValueError(f"y has only one class{among}, {found}; the binomial family needs two")
    if classes.dtype.kind == "f" and (classes != np.round(classes)).any():
        raise ValueError(
            f"Unknown label type: y is continuous ({found}), but the binomial family needs two "
            "classes"
        )
    raise ValueError(
        f"Only binary classification is supported. y has {len(classes)} classes: {found}"
    )
