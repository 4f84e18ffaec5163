"""Lays out names and numbers as plain text."""

import unicodedata
from collections.abc import Iterable, Mapping

import numpy as np


def printable(name: object, limit: int) -> str:
    """`name` on one line, with control characters escaped, in at most `limit` characters."""
    text = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(name))
    if len(text) <= limit:
        return text
    # The end is kept too: it tells the levels of one column apart.
    tail = (limit - 3) // 2
    return f"{text[: limit - 3 - tail]}...{text[-tail:]}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _cell(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float | np.floating):
        return f"{value:.4g}"
    return printable(value, 60)


def _width(text: str) -> int:
    """The cells that `text` fills in a terminal."""
    return sum(
        1 + (unicodedata.east_asian_width(char) in "WF")
        for char in text
        if not unicodedata.combining(char)
    )


def layout(columns: Mapping[str, Iterable[object]]) -> str:
    """A table with a header, its text aligned left and the rest right."""
    padded = []
    for header, column in columns.items():
        values = list(column)
        is_text = all(isinstance(value, str) for value in values)
        cells = [_cell(value) for value in (header, *values)]
        width = max(map(_width, cells))
        gaps = [(cell, " " * (width - _width(cell))) for cell in cells]
        padded.append([cell + gap if is_text else gap + cell for cell, gap in gaps])
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=False))
