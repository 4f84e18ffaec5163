"""Reads a model file, and refuses one that is damaged, inconsistent or newer than this library."""

import json
import math
import reprlib
from collections.abc import Callable, Collection
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from .._families import FAMILIES
from .._input import Schema
from .._types import Floats
from .file_writing import FORMAT, FORMAT_VERSION
from .setting import Setting

_LABEL_TYPES = {str, int, float, bool}

# What a number must be, in words and as a test of an array.
_Range = tuple[str, Callable[[Floats], NDArray[np.bool_]]]
_ANY: _Range = ("a finite number", np.isfinite)
_POSITIVE: _Range = ("a positive number", lambda values: values > 0)
_AT_LEAST_0: _Range = ("a number of at least 0", lambda values: values >= 0)
_AT_MOST_0: _Range = ("a number of at most 0", lambda values: values <= 0)
_SHARE: _Range = ("a number from 0 to 1", lambda values: (values >= 0) & (values <= 1))


def _refuse(key: str, expected: str, found: object) -> NoReturn:
    raise ValueError(f"{key} must be {expected}, not {reprlib.repr(found)}")


def _refuse_constant(constant: str) -> NoReturn:
    raise ValueError(f"it holds {constant}, which JSON does not allow")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key {key!r} appears twice")
        members[key] = value
    return members


def _as_float(value: object, null: float) -> float:
    """NaN stands for anything that is neither a finite number nor null."""
    if value is None:
        return null
    if type(value) is float or (type(value) is int and value.bit_length() < 1024):
        return float(value) if math.isfinite(value) else math.nan
    return math.nan


def _distinct(key: str, values: Any, types: set[type], expected: str) -> tuple[Any, ...]:
    is_typed = type(values) is list and set(map(type, values)) <= types
    if not is_typed or not values or len(set(values)) < len(values):
        _refuse(key, expected, values)
    return tuple(values)


class _Document:
    """The top-level object of a file, whose members are checked as they are taken."""

    def __init__(self, text: str | bytes) -> None:
        try:
            members = json.loads(
                text, parse_constant=_refuse_constant, object_pairs_hook=_without_repeats
            )
        except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
            raise ValueError(f"it is truncated or is not valid JSON ({error})") from None
        if type(members) is not dict or members.get("format") != FORMAT:
            raise ValueError(f'it is not a model file: it lacks "format": "{FORMAT}"')
        self._members: dict[str, Any] = members

    def __getitem__(self, key: str) -> Any:
        if key not in self._members:
            raise ValueError(f"the key {key!r} is missing")
        return self._members[key]

    def typed(self, key: str, kind: type, expected: str) -> Any:
        if type(self[key]) is not kind:
            _refuse(key, expected, self[key])
        return self[key]

    def flag(self, key: str) -> bool:
        return bool(self.typed(key, bool, "true or false"))

    def count(self, key: str, least: int) -> int:
        value = self.number(key)
        if value < least or not value.is_integer():
            _refuse(key, f"an integer of at least {least}", self[key])
        return int(value)

    def choice(self, key: str, choices: Collection[str]) -> str:
        if type(self[key]) is not str or self[key] not in choices:
            _refuse(key, f"one of {list(choices)}", self[key])
        return str(self[key])

    def number(self, key: str, allowed: _Range = _ANY, null: float = math.nan) -> float:
        value = _as_float(self[key], null)
        if not allowed[1](np.array(value)):
            _refuse(key, allowed[0], self[key])
        return value

    def vector(
        self, key: str, length: int, allowed: _Range = _ANY, null: float = math.nan
    ) -> Floats:
        items = self.typed(key, list, "a list")
        if len(items) != length:
            raise ValueError(f"{key} has {len(items)} values, but there are {length} features")
        values = np.array([_as_float(item, null) for item in items], dtype=np.float64)
        valid = allowed[1](values)
        if not valid.all():
            _refuse(f"{key}[{valid.argmin()}]", allowed[0], items[valid.argmin()])
        return values


def _read_schema(document: _Document) -> Schema:
    levels = document.typed("levels", dict, "an object")
    columns = document["columns"]
    if columns is not None:
        columns = _distinct("columns", columns, {str}, "null or a list of distinct names")
    if strangers := sorted(levels.keys() - set(columns or ())):
        raise ValueError(f"levels names {strangers[0]!r}, which is not one of columns")
    levels = {
        name: _distinct(f"levels[{name!r}]", values, {str}, "a list of distinct names")
        for name, values in levels.items()
    }
    n_columns = len(columns or document.typed("coef", list, "a list"))
    if n_columns == 0:
        raise ValueError("coef is empty")
    schema = Schema(n_columns, columns=columns, levels=levels)
    schema.require_distinct_names()
    if document["feature_names"] != schema.feature_names:
        raise ValueError("feature_names does not agree with columns and levels")
    return schema


def _read_classes(document: _Document, family: str) -> NDArray[Any] | None:
    labels = document["classes"]
    if family != "binomial":
        if labels is not None:
            _refuse("classes", f"null for the {family} family", labels)
        return None
    if len(_distinct("classes", labels, _LABEL_TYPES, "two distinct labels")) != 2:
        _refuse("classes", "two distinct labels", labels)
    classes = np.array(labels)
    # One numpy type cannot hold every pair: a number beside text would become text.
    return classes if classes.tolist() == labels else np.array(labels, dtype=object)


def _read_setting(document: _Document) -> Setting:
    schema = _read_schema(document)
    family = document.choice("family", FAMILIES)
    n_features = schema.n_features
    return Setting(
        schema=schema,
        family=family,
        classes=_read_classes(document, family),
        needs_offset=document.flag("needs_offset"),
        unknown_levels=document.choice("unknown_levels", ("error", "ignore")),
        l1_ratio=document.number("l1_ratio", _SHARE),
        fit_intercept=document.flag("fit_intercept"),
        standardize=document.flag("standardize"),
        center=document.vector("center", n_features),
        scale=document.vector("scale", n_features, _POSITIVE),
        penalty_factor=document.vector("penalty_factor", n_features, _AT_LEAST_0, math.inf),
        lower=document.vector("lower", n_features, _AT_MOST_0, -math.inf),
        upper=document.vector("upper", n_features, _AT_LEAST_0, math.inf),
        tol=document.number("tol", _AT_LEAST_0),
    )


def read_fields(text: str | bytes) -> dict[str, Any]:
    """The arguments of `Model`."""
    document = _Document(text)
    version = document.count("format_version", 1)
    if version > FORMAT_VERSION:
        raise ValueError(
            f"its format_version is {version}, newer than the {FORMAT_VERSION} that this "
            "shrinkpath reads; upgrade shrinkpath"
        )
    for key in ("library_version", "objective"):
        document.typed(key, str, "text")
    setting = _read_setting(document)
    n_features = setting.schema.n_features
    coef, intercept = document.vector("coef", n_features), document.number("intercept")
    excluded = np.isinf(setting.penalty_factor) & (coef != 0)
    impossible = (coef < setting.lower) | (coef > setting.upper) | excluded
    if impossible.any():
        raise ValueError(f"coef[{impossible.argmax()}] contradicts its bounds or penalty_factor")
    if intercept != 0 and not setting.fit_intercept:
        _refuse("intercept", "0 when fit_intercept is false", intercept)
    has_folds = document["fold_share"] is not None
    return {
        "setting": setting,
        "coef": coef,
        "intercept": intercept,
        "alpha": document.number("alpha", _AT_LEAST_0),
        "dual_gap": document.number("dual_gap", _AT_LEAST_0, math.inf),
        "converged": document.flag("converged"),
        "n_iter": document.count("n_iter", 0),
        "selection": document.typed("selection", dict, "an object"),
        "fold_share": document.vector("fold_share", n_features, _SHARE) if has_folds else None,
    }
