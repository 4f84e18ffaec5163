"""Dask collections as lazy blocks of rows. Nothing here computes."""

from collections.abc import Callable, Mapping
from itertools import accumulate, pairwise
from math import isnan
from typing import Any, NamedTuple

import numpy as np

from .._types import Floats
from .messages import not_a_matrix
from .numeric import as_array, is_dask
from .schema import Schema
from .vectors import require_rows


class RowBlocks(NamedTuple):
    # Each is a `Delayed` dict with a block of X and the same rows of the other arguments.
    blocks: list[Any]
    # The rows in each block, where Dask knows them.
    lengths: tuple[int, ...] | None


def no_rows(X: Any) -> Any:
    """An in-memory X with the collection's columns and no rows."""
    if not (_is_array(X) or hasattr(type(X), "divisions")):
        raise TypeError(f"X must be a Dask array or data frame, not {type(X).__name__}")
    if X.ndim != 2:
        raise not_a_matrix(X.shape if _is_array(X) else (X.ndim,))
    if not _is_array(X):
        return X._meta
    if isnan(X.shape[1]):
        raise ValueError("X has an unknown number of columns: call X.compute_chunk_sizes()")
    return np.empty((0, X.shape[1]), X.dtype)


def row_blocks(X: Any, per_row: Mapping[str, Any]) -> RowBlocks:
    """X and the arguments that have a value for each row, cut at the same rows."""
    from dask.delayed import delayed

    bundle = delayed(_bundle)
    given = {"X": X} | {name: value for name, value in per_row.items() if value is not None}
    names = tuple(given)
    lengths = _known_lengths(X)
    if all(hasattr(type(value), "divisions") for value in given.values()):
        for name, value in given.items():
            _require_blocks(value.npartitions, X.npartitions, name)
        return RowBlocks(_frame_blocks(names, list(given.values())), None)
    count = X.numblocks[0] if _is_array(X) else X.npartitions
    pieces = [_cut(value, name, lengths, count) for name, value in given.items()]
    return RowBlocks([bundle(names, *block) for block in zip(*pieces, strict=True)], lengths)


def map_row_blocks(
    predict: Callable[[Any, Any], Floats], schema: Schema, X: Any, offset: Any, n_models: int
) -> Any:
    """A Dask array, models by rows, of `predict(X, offset)` on each block."""
    import pickle

    import dask.array
    from dask.delayed import delayed

    da: Any = dask.array
    schema.encode(no_rows(X))  # wrong columns are an error now, not at compute time
    blocks, lengths = row_blocks(X, {"offset": offset})
    # As one string of bytes, the model is sent once and its arrays are rebuilt aligned.
    task, shared = delayed(_apply), delayed(pickle.dumps(predict, protocol=4))
    parts = [
        da.from_delayed(task(shared, block), (n_models, length), meta=np.empty((0, 0)))
        for block, length in zip(blocks, lengths or [np.nan] * len(blocks), strict=True)
    ]
    return da.concatenate(parts, axis=1)


def _apply(predict: bytes, block: dict[str, Any]) -> Any:
    import pickle

    return pickle.loads(predict)(block["X"], block.get("offset"))


def _bundle(names: tuple[str, ...], *values: Any) -> dict[str, Any]:
    return dict(zip(names, values, strict=True))


def _bundle_partitions(*values: Any, names: tuple[str, ...]) -> dict[str, Any]:
    return _bundle(names, *values)


def _frame_blocks(names: tuple[str, ...], frames: list[Any]) -> list[Any]:
    # Optimized apart, X and y would each read the source, and might be partitioned differently.
    bundled = frames[0].map_partitions(
        _bundle_partitions,
        *frames[1:],
        names=names,
        meta=(None, object),
        enforce_metadata=False,
        align_dataframes=False,
    )
    return list(bundled.to_delayed())


def _is_array(collection: Any) -> bool:
    return hasattr(type(collection), "numblocks")


def _known_lengths(collection: Any) -> tuple[int, ...] | None:
    if _is_array(collection) and collection.ndim and not isnan(collection.shape[0]):
        return tuple(collection.chunks[0])
    return None


def _require_blocks(found: int, count: int, argument: str) -> None:
    if found != count:
        raise ValueError(
            f"X has {count} blocks of rows and {argument} has {found}, and Dask does not know "
            "their lengths. Take both from one collection, or partition them alike"
        )


def _cut(value: Any, argument: str, lengths: tuple[int, ...] | None, count: int) -> list[Any]:
    if not is_dask(value):
        return _cut_in_memory(value, argument, lengths, count)
    if not hasattr(type(value), "ndim") or not value.ndim:
        raise TypeError(f"{argument} must be a Dask array or series, not {type(value).__name__}")
    if _is_array(value):
        chunks: dict[int, Any] = dict.fromkeys(range(1, value.ndim), -1)
        if lengths and _known_lengths(value):
            require_rows(value, sum(lengths), argument)
            chunks[0] = lengths
        if chunks:
            value = value.rechunk(chunks)
    # Left unoptimized, collections that share a source share its tasks, so it is read once.
    blocks = value.to_delayed(optimize_graph=False)
    blocks = list(blocks.flat if _is_array(value) else blocks)
    _require_blocks(len(blocks), count, argument)
    return blocks


def _cut_in_memory(
    value: Any, argument: str, lengths: tuple[int, ...] | None, count: int
) -> list[Any]:
    array = as_array(value, argument)
    if array.ndim == 0:
        return [value] * count
    if lengths is None:
        raise TypeError(
            f"{argument} must be a Dask collection partitioned like X, because Dask does not know "
            "how many rows each block of X has"
        )
    require_rows(array, sum(lengths), argument)
    return [array[start:stop] for start, stop in pairwise(accumulate(lengths, initial=0))]
