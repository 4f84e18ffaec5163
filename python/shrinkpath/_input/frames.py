"""The columns of a pandas, polars or pyarrow frame, as numpy arrays."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._types import Matrix
from .factorizing import factorize
from .levels import level_name
from .messages import listing
from .numeric import as_numbers, is_dask, is_missing, to_storage
from .sparse import read_sparse


class Block(NamedTuple):
    """Numeric columns of one type."""

    names: list[str]
    values: Matrix


class Categories(NamedTuple):
    """A column whose row i holds `found[codes[i]]`."""

    codes: NDArray[Any]
    found: list[str]
    # Whether its type says that it is categorical, as plain text does not.
    declared: bool


def is_frame(X: object) -> bool:
    return hasattr(type(X), "columns") and not is_dask(X)


class Frame:
    """An eager frame of any library, with unique names that are text."""

    def __init__(self, X: Any) -> None:
        import narwhals.stable.v2 as nw

        # Attributes are looked up on the type, because pandas offers each column as one.
        X = nw.to_native(X, pass_through=True)
        if hasattr(type(X), "column_names"):
            import pyarrow

            X = pyarrow.table(X)  # it may be a record batch
            self._keys = X.column_names
        elif hasattr(type(X), "collect"):
            raise TypeError("X is a lazy frame, which is never loaded silently: call X.collect()")
        else:
            self._keys = X.columns.tolist() if hasattr(X.columns, "tolist") else X.columns
        self.names: list[str] = list(map(str, self._keys))
        self._positions = dict(zip(self.names, range(len(self.names)), strict=True))
        if len(self._positions) < len(self.names):
            repeated = [name for name, count in Counter(self.names).items() if count > 1]
            raise ValueError(f"X has duplicate column names: {listing(repeated)}")
        self._frame: Any = nw.from_native(X, eager_only=True)
        self.n_rows: int = len(self._frame)
        self._native = X
        self._is_pandas: bool = self._frame.implementation.is_pandas_like()
        self._types = self._pandas_types() if self._is_pandas else self._frame.schema.dtypes()

    def _pandas_types(self) -> list[Any]:
        """Translates each distinct type once: narwhals takes microseconds for every column."""
        import narwhals.stable.v2 as nw

        types = self._native.dtypes.tolist()
        known: dict[Any, Any] = {}
        for key, dtype in zip(self._keys, types, strict=True):
            if dtype not in known:
                # Objects are judged by their values, later.
                plain = isinstance(dtype, np.dtype) and dtype.kind == "O"
                known[dtype] = nw.Object() if plain else self._frame.get_column(key).dtype
        return [known[dtype] for dtype in types]

    def require(self, names: Sequence[str]) -> None:
        if missing := [name for name in names if name not in self._positions]:
            raise ValueError(f"X is missing columns that the model needs: {listing(missing)}")

    def categorical_names(self) -> list[str]:
        import narwhals.stable.v2 as nw

        categorical = {nw.String, nw.Categorical, nw.Enum}
        return [
            name
            for name, dtype in zip(self.names, self._types, strict=True)
            if type(dtype) in categorical
            or (type(dtype) is nw.Object and _starts_with_text(self._column(name)))
        ]

    def numbers(self, names: Sequence[str]) -> list[Block]:
        """The columns, a block for each type: frames convert far faster whole than by column."""
        import narwhals.stable.v2 as nw

        by_type: dict[Any, list[str]] = {}
        for name in names:
            by_type.setdefault(type(self._types[self._positions[name]]), []).append(name)
        blocks, not_in_numpy = [], (nw.Decimal, nw.Int128, nw.UInt128)
        for kind, group in by_type.items():
            if kind is nw.Boolean or (kind.is_numeric() and kind not in not_in_numpy):
                values = self._select(group).to_numpy()
                if values.dtype.kind in "biuf":
                    blocks.append(Block(group, to_storage(values)))
                    continue
            if kind is nw.Unknown and self._is_pandas:
                sparse, group = self._sparse_numbers(group)
                blocks.extend(sparse)
            blocks.extend(Block([name], self._odd_numbers(name)[:, None]) for name in group)
        return blocks

    def categories(self, name: str) -> Categories:
        import narwhals.stable.v2 as nw

        try:
            codes, found = factorize(self._column(name), self._is_pandas)
        except TypeError as error:
            raise TypeError(f"column {name!r} of X cannot be read as categories: {error}") from None
        if codes.size and codes[row := codes.argmin()] < 0:
            raise ValueError(
                f"X contains a missing value in column {name!r}, row {row}; give such "
                'rows a level of their own, or drop them. (pandas.read_csv takes "None" and "NA" '
                "for missing values unless keep_default_na=False.)"
            )
        declared = type(self._types[self._positions[name]]) in (nw.Categorical, nw.Enum)
        return Categories(codes, list(map(level_name, found)), declared)

    def _column(self, name: str) -> Any:
        return self._native[self._keys[self._positions[name]]]

    def _select(self, names: list[str]) -> Any:
        if names == self.names:
            return self._frame
        return self._frame[:, [self._positions[name] for name in names]]

    def _sparse_numbers(self, names: list[str]) -> tuple[list[Block], list[str]]:
        """Blocks for those of pandas's sparse columns that leave out zeros, and the other names."""
        from pandas import SparseDtype

        types = self._native.dtypes.tolist()
        by_type: dict[Any, list[str]] = {}
        others: list[str] = []
        for name in names:
            dtype = types[self._positions[name]]
            if isinstance(dtype, SparseDtype) and dtype.kind in "biuf" and dtype.fill_value in {0}:
                by_type.setdefault(dtype.subtype, []).append(name)
            else:
                others.append(name)
        blocks = [
            Block(group, read_sparse(self._select(group).to_native().sparse.to_coo()))
            for group in by_type.values()
        ]
        return blocks, others

    def _odd_numbers(self, name: str) -> NDArray[Any]:
        """A column of objects, decimals or booleans with gaps; or the reason that it is refused."""
        import narwhals.stable.v2 as nw

        column = self._frame.get_column(self._keys[self._positions[name]])
        argument = f"column {name!r} of X"
        dtype = self._types[self._positions[name]]
        if dtype.is_temporal():
            raise TypeError(
                f"{argument} holds dates or times ({dtype}); convert it to numbers, such as days "
                "since a start, or drop it"
            )
        if dtype.is_nested() or (
            self.n_rows and type(dtype) in (nw.String, nw.Categorical, nw.Enum, nw.Binary)
        ):
            if not self.n_rows or column.null_count() < self.n_rows:
                raise TypeError(f"{argument} must hold numbers, but has type {dtype}")
            return np.full(self.n_rows, np.nan)
        if type(dtype) in (nw.Int128, nw.UInt128):
            column = column.cast(nw.Float64)
        return to_storage(as_numbers(column.to_native(), argument))


def _starts_with_text(objects: Any) -> bool:
    return isinstance(next((value for value in objects if not is_missing(value)), None), str)
