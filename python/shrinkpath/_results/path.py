"""The solutions along a sequence of alphas."""

from functools import cached_property
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._families import FAMILIES
from .._solutions import Solutions
from .._types import Floats
from .model import Model
from .prediction import linear_predictors
from .setting import Fitted, Setting

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Two alphas this close, relatively, are the same number up to rounding.
_SAME_ALPHA = 1e-12


class Path(Fitted):
    """What `fit_path` returns: one solution for each of `alphas`, from largest to smallest."""

    def __init__(self, setting: Setting, solutions: Solutions) -> None:
        self.setting = setting
        self.solutions = solutions

    @property
    def alphas(self) -> Floats:
        return self.solutions.alphas

    @cached_property
    def coefs(self) -> Floats:
        """Alphas x features, in the units of X. Made at first use; see also `sparse_coefs`."""
        return self.solutions.coefs(self.setting.schema.n_features)

    @property
    def sparse_coefs(self) -> Any:
        """`coefs` as a `scipy.sparse.csr_array`."""
        from scipy.sparse import csr_array

        solutions = self.solutions
        shape = (len(self.alphas), self.setting.schema.n_features)
        return csr_array((solutions.values, solutions.columns, solutions.starts), shape, copy=True)

    @property
    def intercepts(self) -> Floats:
        return self.solutions.intercepts

    @property
    def dual_gaps(self) -> Floats:
        """Each duality gap divided by its objective: the scale of `tol`."""
        return self.solutions.gaps

    @property
    def converged(self) -> NDArray[np.bool_]:
        return self.solutions.converged

    @property
    def n_iter(self) -> NDArray[np.int64]:
        """The sweeps and Newton steps spent on each alpha."""
        return self.solutions.steps

    @property
    def n_nonzero(self) -> NDArray[np.int64]:
        return np.diff(self.solutions.starts)

    @property
    def deviance_explained(self) -> Floats:
        """The share of the null deviance explained in training; R^2 for the Gaussian family."""
        return self.solutions.explained

    @property
    def stop_reason(self) -> str | None:
        """Why the path ended early, or None if it did not."""
        return self.solutions.stop_reason

    def predict(
        self, X: object, offset: ArrayLike | None = None, *, unknown_levels: str | None = None
    ) -> Floats:
        """Rows x alphas, on the response scale, as in `Model.predict`."""
        columns, coefs = self.solutions.compact(self.setting.schema.n_features)
        predictors = linear_predictors(
            self.setting,
            X,
            offset,
            unknown_levels,
            intercepts=self.intercepts[:, None],
            coefs=coefs,
            columns=columns,
        )
        return FAMILIES[self.family].mean(predictors).T

    def select(self, *, alpha: float | None = None, max_nonzero: int | None = None) -> Model:
        """The model at one of `alphas`, or at the smallest with at most `max_nonzero` terms."""
        if alpha is not None and max_nonzero is None:
            return self.model(self._index_of(alpha), {"method": "given"})
        if max_nonzero is not None and alpha is None:
            index = self._last_within(max_nonzero)
            return self.model(index, {"method": "max_nonzero", "max_nonzero": int(max_nonzero)})
        raise ValueError("select takes exactly one of alpha and max_nonzero")

    def _index_of(self, alpha: float) -> int:
        if not isinstance(alpha, Real):
            raise TypeError(f"alpha must be a number, not {alpha!r}")
        wanted = float(alpha)
        if not 0 <= wanted < np.inf:
            raise ValueError(f"alpha must be finite and at least 0, not {wanted}")
        index = int(np.abs(self.alphas - wanted).argmin())
        nearest = float(self.alphas[index])
        if abs(nearest - wanted) > _SAME_ALPHA * wanted:
            raise ValueError(
                f"alpha={wanted} is not on this path, whose nearest is alphas[{index}] = "
                f"{nearest}. To solve it exactly, call fit_path again with alphas=[{wanted}]"
            )
        return index

    def _last_within(self, max_nonzero: int) -> int:
        if not isinstance(max_nonzero, Integral):
            raise TypeError(f"max_nonzero must be an integer, not {max_nonzero!r}")
        within = np.flatnonzero(self.n_nonzero <= max_nonzero)
        if len(within) == 0:
            raise ValueError(
                f"no point of this path is within max_nonzero={max_nonzero}: "
                f"the sparsest has {self.n_nonzero.min()} terms"
            )
        return int(within[-1])

    def model(
        self,
        index: int,
        selection: dict[str, Any] | None = None,
        fold_share: Floats | None = None,
    ) -> Model:
        """The model at `alphas[index]`. `selection` is its record of how alpha was chosen."""
        count = len(self.alphas)
        if not -count <= index < count:
            raise IndexError(f"index {index} is out of range for a path of {count} alphas")
        index %= count
        return Model(
            setting=self.setting.copy(),
            coef=self.solutions.coef(index, self.setting.schema.n_features),
            intercept=float(self.intercepts[index]),
            alpha=float(self.alphas[index]),
            dual_gap=float(self.dual_gaps[index]),
            converged=bool(self.converged[index]),
            n_iter=int(self.n_iter[index]),
            selection={"method": "given"} if selection is None else dict(selection),
            fold_share=fold_share,
        )

    def plot(self, ax: "Axes | None" = None, *, labels: int = 10) -> "Axes":
        """Draws standardized coefficients against alpha, and names the `labels` leading terms."""
        from .plots import plot_path

        return plot_path(self, ax, labels)

    def __reduce__(self) -> tuple[Any, ...]:
        # Leaves out the dense `coefs`, which can be far larger than the rest.
        return type(self), (self.setting, self.solutions)

    def __repr__(self) -> str:
        from .tables import describe_path

        return describe_path(self)
