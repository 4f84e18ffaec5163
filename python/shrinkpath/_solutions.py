"""The numbers of a solved path, apart from how they were asked for or are shown."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._types import Floats, Indices


@dataclass(frozen=True, eq=False)
class Solutions:
    """One solution for each of the decreasing `alphas`, in the units of X and y."""

    alphas: Floats
    # The coefficients as compressed sparse rows, with increasing columns and no stored zero.
    starts: NDArray[np.int64]
    columns: NDArray[np.int64]
    values: Floats
    # The linear predictor at the centre of the columns, and at zero.
    levels: Floats
    intercepts: Floats
    gaps: Floats
    converged: NDArray[np.bool_]
    steps: NDArray[np.int64]
    explained: Floats
    stop_reason: str | None = None

    def coef(self, index: int, n_features: int) -> Floats:
        coef = np.zeros(n_features)
        entries = slice(self.starts[index], self.starts[index + 1])
        coef[self.columns[entries]] = self.values[entries]
        return coef

    def _scattered(self, places: NDArray[np.int64], width: int) -> Floats:
        coefs = np.zeros((len(self.alphas), width))
        coefs[np.repeat(np.arange(len(coefs)), self.starts[1:] - self.starts[:-1]), places] = (
            self.values
        )
        return coefs

    def coefs(self, n_features: int) -> Floats:
        return self._scattered(self.columns, n_features)

    def compact(self, n_features: int) -> tuple[Indices, Floats]:
        """The columns that any solution uses, and the coefficients (alphas x those columns)."""
        used = np.zeros(n_features, dtype=bool)
        used[self.columns] = True
        columns = np.flatnonzero(used)
        return columns, self._scattered((np.cumsum(used) - 1)[self.columns], len(columns))

    def followed_by(self, later: "Solutions") -> "Solutions":
        joined: dict[str, Any] = {
            field.name: np.concatenate((getattr(self, field.name), getattr(later, field.name)))
            for field in fields(self)
            if field.name not in ("starts", "stop_reason")
        }
        starts = np.concatenate((self.starts, self.starts[-1] + later.starts[1:]))
        return Solutions(starts=starts, stop_reason=later.stop_reason, **joined)
