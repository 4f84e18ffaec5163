"""What a fit decides about each column: its centre, scale, penalty factor and bounds."""

from typing import NamedTuple

import numpy as np

from .._input import Schema, raise_if_not_finite
from .._types import Floats, Matrix
from .options import Options

# Squares of smaller deviations lose digits.
_SMALLEST = 1e-153
_INDICATOR_SCALE = 0.5


class Constraints(NamedTuple):
    """Penalty factors and bounds, with a value for each feature."""

    strength: Floats
    lower: Floats
    upper: Floats
    is_bounded: bool


def read_constraints(schema: Schema, options: Options) -> Constraints:
    def checked(value: object, default: float, name: str, sign: int, rule: str) -> Floats:
        values = schema.per_feature(value, default, name)
        if value is not None and (wrong := sign * values < 0).any():
            first = int(wrong.argmax())
            raise ValueError(f"{rule}, but is {values[first]} for {schema.labels[first]!r}")
        return values

    lower, upper = options.bounds
    strength = checked(
        options.penalty_factor, 1.0, "penalty_factor", 1, "penalty_factor must not be negative"
    )
    lowest = checked(lower, -np.inf, "bounds", -1, "the lower of bounds must be at most 0")
    highest = checked(upper, np.inf, "bounds", 1, "the upper of bounds must be at least 0")
    given = lower is not None or upper is not None
    bounded = given and bool(np.isfinite(lowest).any() or np.isfinite(highest).any())
    return Constraints(strength, lowest, highest, bounded)


def check_range(deviation: Floats, schema: Schema, matrix: Matrix | None) -> None:
    """Explains a deviation that is not a usable number. Any beyond the features are of y."""
    if deviation.min() >= _SMALLEST and deviation.max() < np.inf:
        return
    wrong = ~np.isfinite(deviation) | ((deviation > 0) & (deviation < _SMALLEST))
    if not wrong.any():
        return
    if matrix is not None:
        raise_if_not_finite(matrix, schema)
    first = int(wrong.argmax())
    name = f"column {schema.labels[first]!r} of X" if first < schema.n_features else "y"
    size = "little" if deviation[first] < 1 else "much"
    raise ValueError(f"{name} varies too {size} for its square to fit in a float64; rescale it")


def inverse(values: Floats) -> Floats:
    """1 / values, or 0 where a value is 0."""
    return np.divide(1.0, values, out=np.zeros(values.shape), where=values != 0)


class Standardization(NamedTuple):
    """The solver reads a column as (x - center) * factor, which has unit weighted norm."""

    center: Floats
    # Zero for a column that is left out.
    factor: Floats
    # The s_j of the objective.
    scale: Floats
    constraints: Constraints

    @property
    def usable(self) -> np.ndarray[tuple[int, ...], np.dtype[np.bool_]]:
        return (self.factor > 0) & (self.constraints.strength < np.inf)

    @property
    def ridge(self) -> Floats:
        """Each usable column's L2 weight in the solver's units, when l1_ratio is 0."""
        strength = np.where(self.usable, self.constraints.strength, 0.0)
        with np.errstate(over="ignore"):
            return np.minimum(strength * (self.scale * self.factor) ** 2, 1e308)


def standardize(
    mean: Floats, deviation: Floats, schema: Schema, constraints: Constraints, options: Options
) -> Standardization:
    if options.fit_intercept:
        center, norm = mean, deviation
    else:
        center, norm = np.zeros_like(mean), np.hypot(mean, deviation)
        check_range(np.where(norm < 1e154, norm, np.inf), schema, None)
    if options.standardize:
        scale = np.where(deviation > 0, deviation, np.where(norm > 0, norm, 1.0))
        if schema.indicators is not None:
            scale[schema.indicators] = _INDICATOR_SCALE
    else:
        scale = np.ones_like(mean)
    return Standardization(center, inverse(norm), scale, constraints)
