"""The options of a fit, checked once."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from .._families import FAMILIES
from .._threads import thread_count
from .._types import Floats


def real_number(name: str, value: Any, low: float, high: float, allowed: str) -> float:
    if type(value) is not float and (isinstance(value, bool) or not isinstance(value, Real)):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not low <= float(value) <= high:
        raise ValueError(f"{name} must be {allowed}, not {value!r}")
    return float(value)


def whole_number(name: str, value: Any, least: int) -> int:
    if type(value) is not int and (isinstance(value, bool) or not isinstance(value, Integral)):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value!r}")
    return min(int(value), 2**62)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def choice(name: str, value: Any, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def _alphas(alphas: Any) -> int | Floats:
    if isinstance(alphas, Integral):
        return whole_number("alphas, as a count,", alphas, 1)
    values = np.asarray(alphas)
    if values.dtype.kind not in "fiu":
        raise TypeError(f"alphas must be a count or numbers, not {alphas!r}")
    if values.ndim > 1 or values.size == 0:
        raise ValueError(f"alphas must be a flat list of numbers, not one of shape {values.shape}")
    ordered: Floats = np.sort(values, axis=None)[::-1].astype(np.float64, order="C")
    for extreme in (ordered[0], ordered[-1]):
        if not 0 <= extreme < math.inf:
            raise ValueError(f"alphas must be finite and not negative, but one alpha is {extreme}")
    return ordered


class Options:
    """The keywords of `fit_path` that have no value for each row."""

    def __init__(
        self,
        *,
        l1_ratio: Any = 1.0,
        alphas: Any = 100,
        eps: float | None = None,
        family: str = "gaussian",
        standardize: bool = True,
        fit_intercept: bool = True,
        penalty_factor: Any = None,
        bounds: Any = None,
        max_nonzero: int | None = None,
        unknown_levels: str = "error",
        tol: float = 1e-4,
        max_iter: int = 100_000,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        ratios = [l1_ratio] if type(l1_ratio) is float or np.ndim(l1_ratio) == 0 else l1_ratio
        self.l1_ratios = [real_number("l1_ratio", ratio, 0, 1, "from 0 to 1") for ratio in ratios]
        if not self.l1_ratios:
            raise ValueError("l1_ratio must not be empty")
        # A count, or decreasing values.
        self.alphas = _alphas(alphas)
        self.eps = (
            None if eps is None else real_number("eps", eps, 1e-300, 1, "above 0 and at most 1")
        )
        self.family = choice("family", family, tuple(FAMILIES))
        self.standardize = flag("standardize", standardize)
        self.fit_intercept = flag("fit_intercept", fit_intercept)
        self.penalty_factor = penalty_factor
        if bounds is not None and not (isinstance(bounds, tuple | list) and len(bounds) == 2):
            raise TypeError("bounds must be a pair (lower, upper)")
        self.bounds = (None, None) if bounds is None else bounds
        self.max_nonzero = (
            None if max_nonzero is None else whole_number("max_nonzero", max_nonzero, 0)
        )
        self.unknown_levels = choice("unknown_levels", unknown_levels, ("error", "ignore"))
        self.tol = real_number("tol", tol, 0, 1e300, "finite and not negative")
        self.max_iter = whole_number("max_iter", max_iter, 1)
        self.threads = thread_count(n_jobs)
        self.progress = flag("progress", progress)

    @property
    def l1_ratio(self) -> float:
        if len(self.l1_ratios) > 1:
            raise TypeError("l1_ratio must be one number; only cross-validation takes a list")
        return self.l1_ratios[0]

    @property
    def is_automatic(self) -> bool:
        return isinstance(self.alphas, int)

    @property
    def n_alphas(self) -> int:
        return self.alphas if isinstance(self.alphas, int) else len(self.alphas)
