"""A column as codes and values, by its library's own routine: narwhals has none."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .numeric import is_missing

# Up to these lengths, a dict encodes a column sooner than its library can start to.
_FEW_ROWS = 200
_FEW_POLARS_ROWS = 2000

# Each row's position among the values that occur, or -1 if it is missing; and those values.
Factors: TypeAlias = tuple[NDArray[Any], list[Any]]


def factorize(column: Any, is_pandas: bool) -> Factors:
    if is_pandas:
        return _of_pandas(column)
    return _of_arrow(column) if hasattr(column, "to_pylist") else _of_polars(column)


def _of_pandas(column: Any) -> Factors:
    if len(column) <= _FEW_ROWS:
        return _of_list(column.to_list())
    codes, found = column.factorize()
    return np.asarray(codes), found.tolist()


def _of_arrow(column: Any) -> Factors:
    import pyarrow as pa

    if len(column) <= _FEW_ROWS or pa.types.is_null(column.type):
        return _of_list(column.to_pylist())
    if pa.types.is_dictionary(column.type):
        if pa.types.is_string_view(column.type.value_type):  # which arrow cannot decode
            column = column.cast(pa.dictionary(column.type.index_type, pa.large_string()))
        column = column.cast(column.type.value_type)  # drops levels that never occur
    encoded = column.dictionary_encode().combine_chunks()
    return encoded.indices.fill_null(-1).to_numpy(), encoded.dictionary.to_pylist()


def _of_polars(column: Any) -> Factors:
    import polars as pl

    if len(column) <= _FEW_POLARS_ROWS or column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return _of_list(column.to_list())
    text = column.cast(pl.String)
    found = text.drop_nulls().unique()
    codes = text.cast(pl.Enum(found)).to_physical().cast(pl.Int32)
    return codes.fill_null(-1).to_numpy(), found.to_list()


def _of_list(values: list[Any]) -> Factors:
    codes = dict.fromkeys(values, -1)
    found = [value for value in codes if type(value) is str or not is_missing(value)]
    codes.update(zip(found, range(len(found)), strict=True))
    return np.fromiter(map(codes.__getitem__, values), np.intp, len(values)), found
