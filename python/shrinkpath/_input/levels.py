"""The levels of a categorical column: their names, their order, and text that is no category."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from .messages import listing

_INTEGER = r"-?[0-9]{1,18}"
_NUMBER = r"(?i)[-+]?[$€£]?\s?[.,]?\d[\d.,'\s]*(e[-+]?\d+)?\s?[%$€£]?"
_PLACEHOLDERS = frozenset({"", "-", ".", "?", "na", "n/a", "nan", "none", "null"})
_IF_INTENDED = "If each value really is a category, cast the column to a categorical type"


def level_name(value: object) -> str:
    """Levels are text, so that 3, 3.0 and "3" agree across libraries and in model files."""
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    # str() of a member of an Enum of strings would give its name, not the text that it equals.
    return str.__str__(value) if isinstance(value, str) else str(value)


def sorted_levels(levels: Iterable[str]) -> tuple[str, ...]:
    """Distinct levels: integers by value, then the rest by code point."""
    distinct = sorted(set(levels))
    integers = dict.fromkeys(sorted(filter(re.compile(_INTEGER).fullmatch, distinct), key=int))
    return (*integers, *(level for level in distinct if level not in integers))


def refuse_false_categories(name: str, levels: Sequence[str], n_rows: int, chunk: bool) -> None:
    """Raises if a text column is more likely to hold numbers or row identifiers."""
    spread = levels[:: max(1, len(levels) // 100)]
    sample = [level for level in spread if level.strip().lower() not in _PLACEHOLDERS]
    number = re.compile(_NUMBER)
    numbers = [level for level in sample if number.fullmatch(level.strip())]
    if len(numbers) > 0.8 * len(sample):
        raise ValueError(
            f"column {name!r} of X is text that looks like numbers ({listing(numbers[:3])}). "
            f"Convert it to a numeric type. {_IF_INTENDED}"
        )
    # A short chunk of a long table can have as many true levels as it has rows.
    if len(levels) >= (1000 if chunk else 20) and len(levels) > 0.9 * n_rows:
        raise ValueError(
            f"column {name!r} of X looks like row identifiers: it has {len(levels)} different "
            f"values in {n_rows} rows ({listing(levels[:3])}). Drop it. {_IF_INTENDED}"
        )
