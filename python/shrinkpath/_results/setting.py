"""The problem that a path solves, apart from alpha and the rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._input import Schema
from .._types import Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class Setting:
    schema: Schema
    family: str
    classes: NDArray[Any] | None
    needs_offset: bool
    unknown_levels: str
    l1_ratio: float
    fit_intercept: bool
    standardize: bool
    # These five have one value for each feature.
    center: Floats
    scale: Floats
    penalty_factor: Floats
    lower: Floats
    upper: Floats
    tol: float

    def copy(self) -> "Setting":
        """The same setting in arrays of its own."""
        arrays: dict[str, Any] = {
            name: value.copy()
            for name, value in vars(self).items()
            if isinstance(value, np.ndarray)
        }
        return replace(self, **arrays)


class Fitted:
    """The facts that a path and its models have in common."""

    setting: Setting

    @property
    def family(self) -> str:
        return self.setting.family

    @property
    def l1_ratio(self) -> float:
        return self.setting.l1_ratio

    @property
    def classes(self) -> NDArray[Any] | None:
        """The two binomial labels; predictions are the probability of the second."""
        return self.setting.classes

    @property
    def needs_offset(self) -> bool:
        """Whether the fit had an offset, so that predicting needs one."""
        return self.setting.needs_offset

    @property
    def feature_names(self) -> list[str] | None:
        """One name for each coefficient, or None if X had no column names."""
        names = self.setting.schema.feature_names
        return None if names is None else list(names)
