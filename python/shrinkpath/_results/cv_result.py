"""A cross-validated path."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from .._types import Floats
from .curve import choose, mean_and_error
from .model import Model
from .path import Path

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class CVResult:
    """What `cross_validate_path` returns: held-out losses, and the `path` fitted on all rows.

    `fold_losses` is folds x alphas. `mean_loss` and `std_error` weigh folds by `fold_weights`.
    """

    def __init__(
        self,
        path: Path,
        fold_losses: Floats,
        fold_weights: Floats,
        fold_supports: Sequence[tuple[NDArray[np.int64], NDArray[np.int32]]],
        scoring: str,
    ) -> None:
        self.path = path
        self.fold_losses = fold_losses
        self.fold_weights = fold_weights
        self.scoring = scoring
        self.mean_loss, self.std_error = mean_and_error(fold_losses, fold_weights)
        self.index_min, self.index_1se = choose(self.mean_loss, self.std_error)
        self._fold_supports = fold_supports

    @property
    def alphas(self) -> Floats:
        return self.path.alphas

    @property
    def l1_ratio(self) -> float:
        """The chosen mix. Every array of this result belongs to it."""
        return self.path.l1_ratio

    @property
    def alpha_min(self) -> float:
        """The alpha of least mean loss; the largest of them on a tie."""
        return float(self.alphas[self.index_min])

    @property
    def alpha_1se(self) -> float:
        """The largest alpha whose mean loss is within one standard error of the least."""
        return float(self.alphas[self.index_1se])

    def select(self, rule: str = "min") -> Model:
        """The model fitted on all rows at `alpha_min` ("min") or at `alpha_1se` ("1se")."""
        if rule not in ("min", "1se"):
            raise ValueError(f"rule must be 'min' or '1se', not {rule!r}")
        index = self.index_min if rule == "min" else self.index_1se
        selection = {
            "method": "cross-validation",
            "rule": rule,
            "scoring": self.scoring,
            "folds": len(self.fold_losses),
            "mean_loss": float(self.mean_loss[index]),
            "std_error": float(self.std_error[index]),
        }
        return self.path.model(index, selection, self._fold_share(index))

    def _fold_share(self, index: int) -> Floats | None:
        if not self._fold_supports:
            return None
        selected = np.concatenate(
            [columns[starts[index] : starts[index + 1]] for starts, columns in self._fold_supports]
        )
        counts = np.bincount(selected, minlength=self.path.setting.schema.n_features)
        return counts / len(self._fold_supports)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draws the mean loss with its standard errors against alpha, and marks both choices."""
        from .plots import plot_curve

        return plot_curve(self, ax)

    def __repr__(self) -> str:
        from .tables import describe_curve

        return describe_curve(self)
