"""The columns seen in fitting, and how later input and per-feature options map onto them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._types import Floats, Indices, Matrix
from .frames import Categories, Frame, is_frame
from .indicators import assemble
from .messages import listing
from .numeric import STORAGE_TYPES, as_numbers, read_dense
from .sparse import is_sparse, read_sparse


@dataclass(frozen=True)
class Schema:
    """A numeric column is one feature; a categorical one is an indicator for each level."""

    n_columns: int
    columns: tuple[str, ...] | None = None
    levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @cached_property
    def n_features(self) -> int:
        return self.n_columns + sum(len(levels) - 1 for levels in self.levels.values())

    @cached_property
    def spans(self) -> dict[str, range]:
        """The positions of each named column's features."""
        spans, start = {}, 0
        for name in self.columns or ():
            stop = start + (len(self.levels[name]) if name in self.levels else 1)
            spans[name], start = range(start, stop), stop
        return spans

    @cached_property
    def feature_names(self) -> list[str] | None:
        if self.columns is None:
            return None
        names: list[str] = []
        for name in self.columns:
            if name in self.levels:
                names.extend(f"{name}[{level}]" for level in self.levels[name])
            else:
                names.append(name)
        return names

    @cached_property
    def labels(self) -> list[str]:
        return self.feature_names or [f"x{feature}" for feature in range(self.n_features)]

    @cached_property
    def indicators(self) -> NDArray[np.bool_] | None:
        if not self.levels:
            return None
        mask = np.zeros(self.n_features, np.bool_)
        for name in self.levels:
            mask[self.spans[name].start : self.spans[name].stop] = True
        return mask

    @cached_property
    def _level_positions(self) -> dict[str, dict[str, int]]:
        return {
            name: {level: position for position, level in enumerate(levels)}
            for name, levels in self.levels.items()
        }

    def require_distinct_names(self) -> None:
        if self.levels and len(set(self.labels)) < self.n_features:
            repeated = [name for name, count in Counter(self.labels).items() if count > 1]
            raise ValueError(
                f"X has duplicate names once categories become indicators: {listing(repeated)}; "
                "rename a column"
            )

    def encode(self, X: object, unknown_levels: str = "error") -> Matrix:
        """New rows as the features of the fit: by name where both have names, else by position."""
        matrix: Matrix
        if type(X) is np.ndarray and X.ndim == 2 and X.dtype in STORAGE_TYPES and X.flags.aligned:
            matrix = X
        elif is_frame(X):
            return self._encode_frame(Frame(X), unknown_levels)
        else:
            matrix = read_sparse(X) if is_sparse(X) else read_dense(X)
        if self.levels:
            raise TypeError(
                f"X must be a data frame, not {type(X).__name__}: the model was fitted on one "
                f"with the categorical columns {listing(self.levels)}"
            )
        if matrix.shape[1] != self.n_columns:
            raise self._wrong_width(matrix.shape[1])
        return matrix

    def _wrong_width(self, width: int) -> ValueError:
        return ValueError(
            f"X has {width} features, but shrinkpath is expecting {self.n_columns} features as "
            "input, as in fitting"
        )

    def _encode_frame(self, frame: Frame, unknown_levels: str) -> Matrix:
        if self.columns is None:
            if len(frame.names) != self.n_columns:
                raise self._wrong_width(len(frame.names))
            return Schema(self.n_columns, tuple(frame.names)).arrange(frame, {}, unknown_levels)
        frame.require(self.columns)
        categories = {name: frame.categories(name) for name in self.levels}
        return self.arrange(frame, categories, unknown_levels)

    def arrange(
        self, frame: Frame, categories: Mapping[str, Categories], unknown_levels: str
    ) -> Matrix:
        """The features of a frame that has every column, given its categorical ones."""
        blocks = frame.numbers([name for name in self.spans if name not in self.levels])
        codes = {
            name: self._level_codes(name, column, unknown_levels)
            for name, column in categories.items()
        }
        return assemble(self.spans, blocks, codes, (frame.n_rows, self.n_features))

    def _level_codes(self, name: str, column: Categories, unknown_levels: str) -> Indices:
        known = self._level_positions[name]
        positions = [known.get(level, -1) for level in column.found]
        codes: Indices = np.array(positions, np.intp)[column.codes]
        if unknown_levels != "ignore" and -1 in positions:
            row = int(codes.argmin())
            raise ValueError(
                f"column {name!r} of X has the level {column.found[column.codes[row]]!r} in row "
                f"{row}, which was not seen in fitting (those were {listing(known)}). With "
                'unknown_levels="ignore", such a row sets none of the column\'s indicators'
            )
        return codes

    def per_feature(self, value: Any, default: float, argument: str) -> Floats:
        """A fresh value for each feature, from None, a number, an array or a dict by name."""
        if value is None:
            return np.full(self.n_features, default, np.float64)
        if isinstance(value, Mapping) or _is_series_by_name(value):
            values = self._by_name(value, default, argument)
        else:
            values = self._by_position(as_numbers(value, argument).astype(np.float64), argument)
        if (missing := np.isnan(values)).any():
            raise ValueError(f"{argument} is NaN for {self.labels[missing.argmax()]!r}")
        return values

    def _by_position(self, values: Floats, argument: str) -> Floats:
        if values.ndim == 0:
            return np.full(self.n_features, values)
        if values.shape == (self.n_features,):
            return values
        if values.shape == (self.n_columns,):
            return np.repeat(values, list(map(len, self.spans.values())))
        wanted = f"{self.n_columns} columns"
        if self.levels:
            wanted += f" or {self.n_features} features"
        raise ValueError(
            f"{argument} must have one value for each of the {wanted} of X, but has shape "
            f"{values.shape}"
        )

    def _by_name(self, given: Any, default: float, argument: str) -> Floats:
        values = np.full(self.n_features, default, np.float64)
        features = {label: feature for feature, label in enumerate(self.labels)}
        # Whole columns go first, so that the entry of a single level overrides its column's.
        for key, value in sorted(given.items(), key=lambda item: str(item[0]) not in self.spans):
            name = str(key)
            if self.columns is None and name.isdecimal():
                name = f"x{name}"
            number = as_numbers(value, f"{argument}[{key!r}]")
            if number.ndim:
                raise TypeError(f"{argument}[{key!r}] must be one number, not {value!r}")
            if name in self.spans:
                values[self.spans[name].start : self.spans[name].stop] = number
            elif name in features:
                values[features[name]] = number
            else:
                raise ValueError(
                    f"{argument} names the unknown column {key!r}; "
                    + _suggestion(name, list(self.columns or self.labels))
                )
        return values


def _is_series_by_name(value: Any) -> bool:
    index: Any = getattr(value, "index", None)
    return hasattr(index, "equals") and value.ndim == 1 and isinstance(next(iter(index), 0), str)


def _suggestion(name: str, known: Sequence[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(name, known[:2000], n=1, cutoff=0.75)
    return f"did you mean {close[0]!r}?" if close else f"X has {listing(known)}"
