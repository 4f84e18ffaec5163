"""Wording that several errors share."""

from collections.abc import Iterable

import numpy as np


def listing(items: Iterable[object], limit: int = 5) -> str:
    """The first few items, quoted, and how many are left out."""
    shown = list(items)
    text = ", ".join(map(repr, shown[:limit]))
    return text if len(shown) <= limit else f"{text} and {len(shown) - limit} more"


def place(index: Iterable[int]) -> str:
    """Where a cell of a vector or a matrix is, as the end of a sentence."""
    match [int(position) for position in index]:
        case [row]:
            return f" in row {row}"
        case [row, column]:
            return f" in column {column}, row {row}"
        case _:
            return ""


def not_finite(argument: str, value: float, where: str) -> ValueError:
    what = "a missing value (NaN)" if np.isnan(value) else "infinity"
    return ValueError(f"{argument} contains {what}{where}; fill it in or drop the row")


def not_a_matrix(shape: tuple[int, ...]) -> ValueError:
    message = f"X must have two dimensions, rows by columns, but has shape {shape}."
    if len(shape) == 1:
        message += (
            " Reshape your data with X.reshape(-1, 1) for one column,"
            " or X.reshape(1, -1) for one row."
        )
    return ValueError(message)
