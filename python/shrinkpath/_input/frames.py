"""The columns of a pandas, polars or pyarrow frame, as numpy arrays."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .levels import level_name
from .messages import listing
from .numeric import as_numbers, is_dask, is_missing, to_storage


class Block(NamedTuple):
    """Numeric columns of one type."""

    names: list[str]
    values: NDArray[Any]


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

        if hasattr(X, "column_names"):
            self._keys = X.column_names
            if not nw.dependencies.is_pyarrow_table(X) and hasattr(X, "to_struct_array"):
                X = nw.dependencies.get_pyarrow().table(X)  # a record batch
        elif hasattr(X, "collect") and not hasattr(X, "shape"):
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
        self._types = list(self._frame.schema.values())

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
            or (type(dtype) is nw.Object and _starts_with_text(self._column(name).to_native()))
        ]

    def numbers(self, names: Sequence[str]) -> list[Block]:
        """The columns, a block for each type: frames convert far faster whole than by column."""
        import narwhals.stable.v2 as nw

        by_type: dict[Any, list[str]] = {}
        for name in names:
            by_type.setdefault(type(self._types[self._positions[name]]), []).append(name)
        blocks = []
        for kind, group in by_type.items():
            if kind is nw.Boolean or (kind.is_numeric() and kind not in (nw.Decimal, nw.Int128)):
                values = self._select(group).to_numpy()
                if values.dtype.kind in "biuf":
                    blocks.append(Block(group, to_storage(values)))
                    continue
            blocks.extend(Block([name], self._odd_numbers(name)[:, None]) for name in group)
        return blocks

    def categories(self, name: str) -> Categories:
        import narwhals.stable.v2 as nw

        column = self._column(name)
        try:
            codes, found = _factorize(column)
        except TypeError as error:
            raise TypeError(f"column {name!r} of X cannot be read as categories: {error}") from None
        if (absent := codes < 0).any():
            raise ValueError(
                f"X contains a missing value in column {name!r}, row {absent.argmax()}; give such "
                'rows a level of their own, or drop them. (pandas.read_csv takes "None" and "NA" '
                "for missing values unless keep_default_na=False.)"
            )
        declared = type(self._types[self._positions[name]]) in (nw.Categorical, nw.Enum)
        return Categories(codes, list(map(level_name, found)), declared)

    def _column(self, name: str) -> Any:
        return self._frame.get_column(self._keys[self._positions[name]])

    def _select(self, names: list[str]) -> Any:
        if names == self.names:
            return self._frame
        return self._frame[:, [self._positions[name] for name in names]]

    def _odd_numbers(self, name: str) -> NDArray[Any]:
        """A column of objects, decimals or booleans with gaps; or the reason that it is refused."""
        import narwhals.stable.v2 as nw

        column, argument = self._column(name), f"column {name!r} of X"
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
        if type(dtype) is nw.Int128:
            column = column.cast(nw.Float64)
        return to_storage(as_numbers(column.to_native(), argument))


def _starts_with_text(objects: Any) -> bool:
    return isinstance(next((value for value in objects if not is_missing(value)), None), str)


def _factorize(column: Any) -> tuple[NDArray[Any], list[Any]]:
    """Codes, -1 where a value is missing, and the values that occur. narwhals has no such call."""
    native = column.to_native()
    if column.implementation.is_pandas_like():
        codes, found = native.factorize()
        return np.asarray(codes), found.tolist()
    if column.implementation.is_pyarrow():
        if hasattr(native.type, "value_type") and hasattr(native.type, "index_type"):
            native = native.cast(native.type.value_type)  # drops levels that never occur
        encoded = native.combine_chunks().dictionary_encode()
        indices = encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices
        return indices.to_numpy(), encoded.dictionary.to_pylist()
    import polars as pl

    text = native.cast(pl.String) if native.dtype in (pl.Categorical, pl.Enum) else native
    found = text.drop_nulls().unique()
    if text.dtype == pl.String:
        physical = text.cast(pl.Enum(found)).to_physical().cast(pl.Int32)
    else:
        physical = text.replace_strict(found, range(len(found)), default=None).cast(pl.Int32)
    return physical.fill_null(-1).to_numpy(), found.to_list()
