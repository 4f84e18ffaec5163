"""Brings the moments of different chunks to one set of features."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._fitting.moment_data import MomentData
from .._input import Schema, listing, sorted_levels
from .._types import Floats

# Bytes for the moments of all folds. A pass holds several such sets at once.
_MOST_BYTES = 2**31


def require_room(n_features: int, n_folds: int = 1) -> None:
    needed = 8 * (n_features + 1) ** 2 * n_folds
    if needed > _MOST_BYTES:
        folds = f" in {n_folds} folds" if n_folds > 1 else ""
        raise MemoryError(
            f"the moments of {n_features} features{folds} will not fit: they need "
            f"{needed / 2**30:.1f} GiB of memory, and the limit is {_MOST_BYTES // 2**30} GiB. "
            "Use fewer columns, levels or folds, or fit from rows in memory, which may be sparse"
        )


def require_same_columns(first: MomentData, second: MomentData) -> None:
    one, other = first.schema, second.schema
    if first.has_offset != second.has_offset:
        raise _differ("one has an offset and the other has none")
    if (one.columns is None) != (other.columns is None):
        raise _differ("one has column names and the other has none")
    if one.columns != other.columns:
        left, right = set(one.columns or ()), set(other.columns or ())
        sides = {"first": left - right, "second": right - left}
        found = [
            f"only the {side} has {listing(sorted(own))}" for side, own in sides.items() if own
        ]
        if found:
            raise _differ("; ".join(found))
    if one.n_columns != other.n_columns:
        raise _differ(f"one has {one.n_columns} columns and the other has {other.n_columns}")


def _differ(how: str) -> ValueError:
    return ValueError(f"cannot merge the moments of chunks whose columns differ: {how}")


def union(schemas: Sequence[Schema]) -> Schema:
    """The first's order of columns, with the levels of all."""
    first = schemas[0]
    if all(schema == first for schema in schemas):
        return first
    for schema in schemas:
        if mixed := sorted(first.levels.keys() ^ schema.levels.keys()):
            raise _differ(f"{listing(mixed)} is categorical in one and numeric in the other")
    levels = {
        name: sorted_levels(level for schema in schemas for level in schema.levels[name])
        for name in first.levels
    }
    joined = Schema(first.n_columns, first.columns, levels)
    joined.require_distinct_names()
    return joined


def widened(part: MomentData, schema: Schema) -> MomentData:
    """The same rows with the features of `schema`. A level that they lack is a column of zeros."""
    if part.schema == schema:
        return part
    width = schema.n_features + part.n_targets
    correlation = np.zeros((width, width))
    if not part.count:
        zeros = np.zeros(width)
        return replace(
            part, schema=schema, origin=zeros, shift=zeros, deviation=zeros, correlation=correlation
        )
    positions = {label: position for position, label in enumerate(schema.labels)}
    kept = [*map(positions.__getitem__, part.schema.labels), *range(schema.n_features, width)]
    correlation[np.ix_(kept, kept)] = part.correlation

    def spread(values: Floats) -> Floats:
        wide = np.zeros(width)
        wide[kept] = values
        return wide

    return replace(
        part,
        schema=schema,
        origin=spread(part.origin),
        shift=spread(part.shift),
        deviation=spread(part.deviation),
        correlation=correlation,
    )
