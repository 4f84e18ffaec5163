"""Ridge regression, with the classical alpha."""

from typing import Any, ClassVar

import numpy as np

from .._fitting.cross_validation import cross_validate
from .._fitting.leave_one_out import leave_one_out
from .._fitting.moment_data import MomentData
from .._fitting.options import Options
from .._fitting.path import set_up
from .._fitting.ridge import decomposition_pays
from .._fitting.spectrum import decompose
from .._input import Dataset, is_dask
from .._results import CVResult
from .._threads import Runner
from .._types import Floats
from .base import for_targets
from .predictors import Regressor
from .selection import CrossValidated, GivenAlpha

_NEEDS_ROWS = "leave-one-out needs the rows in memory; for Dask input or Moments use cv=10"


class Ridge(GivenAlpha, Regressor):
    """Least squares with an L2 penalty, at one alpha.

    With raw weights w and column deviations s, it minimizes::

        sum_i w_i (y_i - b0 - offset_i - x_i.b)^2 + alpha * sum_j (s_j b_j)^2

    With `standardize=False` every s_j is 1, and this is scikit-learn's `Ridge`. It is `ElasticNet`
    with `l1_ratio=0` and an alpha that is `sum(w)` times as large, and has the same other
    parameters and attributes. `model_.alpha` is on the scale of `ElasticNet`.
    """

    _many_targets = _classical = True
    _fixed: ClassVar[dict[str, Any]] = {"l1_ratio": 0.0}

    def __init__(
        self,
        alpha: Any = 1.0,
        *,
        standardize: bool = True,
        fit_intercept: bool = True,
        penalty_factor: Any = None,
        bounds: Any = None,
        positive: bool = False,
        warm_start: bool = False,
        unknown_levels: str = "error",
        tol: float = 1e-4,
        max_iter: int = 100_000,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())


class RidgeCV(CrossValidated, Regressor):
    """`Ridge` with alpha chosen by exact leave-one-out, or on folds.

    Each column of a 2-D y gets its own alpha, and the attributes that depend on y then have an
    entry for each target.

    Parameters
    ----------
    alphas : how many automatic alphas, or the alphas themselves, on the scale of `Ridge`
    cv : None for leave-one-out, which keeps the scales of all rows and takes no bounds, groups or
        scoring function; otherwise as in `ElasticNetCV`
    the others : as in `ElasticNetCV`

    Attributes
    ----------
    alpha_, alphas_ : the choice and the decreasing grid, on the scale of `Ridge`
    cv_result_ : the `CVResult`, whose alphas are these over the sum of the weights
    singular_values_ : the decreasing nonzero d of the centred, scaled and weighted X
    shrinkage_ : d^2 / (d^2 + alpha_), the share kept in each direction
    df_ : the sum of `shrinkage_`, plus the rank of any unpenalized columns
    the others : as in `ElasticNet`

    `singular_values_`, `shrinkage_` and `df_` are absent after a fit on folds that had bounds or
    was too large to decompose.
    """

    _many_targets = True
    _fixed: ClassVar[dict[str, Any]] = {"l1_ratio": 0.0}

    def __init__(
        self,
        alphas: Any = 100,
        *,
        eps: float | None = None,
        cv: Any = None,
        rule: str = "min",
        scoring: Any = None,
        random_state: Any = 0,
        standardize: bool = True,
        fit_intercept: bool = True,
        penalty_factor: Any = None,
        bounds: Any = None,
        positive: bool = False,
        unknown_levels: str = "error",
        tol: float = 1e-4,
        max_iter: int = 100_000,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self._store(locals())

    def _select(
        self, data: Dataset | list[MomentData], options: Options, folding: dict[str, Any]
    ) -> None:
        spectrum: tuple[Floats, int] | None
        if self.cv is None:
            if not isinstance(data, Dataset):
                raise ValueError(_NEEDS_ROWS)
            results, singular_values, n_unpenalized, weight = leave_one_out(data, options)
            spectrum = singular_values, n_unpenalized
            if self.scoring == "mae":
                results = [
                    CVResult(one.path, np.sqrt(one.fold_losses), one.fold_weights, [], "mae")
                    for one in results
                ]
        else:
            results = cross_validate(data, options, **folding, classical=True)
            weight, spectrum = _weight_and_spectrum(data, options)
        self._keep_results(results)

        # Given alphas come back as they were given, and not divided and multiplied.
        grids = [
            one.alphas * weight if isinstance(options.alphas, int) else options.alphas
            for one in results
        ]
        picks = [one.index_min if self.rule == "min" else one.index_1se for one in results]
        self.alpha_ = for_targets([float(g[pick]) for g, pick in zip(grids, picks, strict=True)])
        # Grids differ only in how far they were extended.
        self.alphas_ = max(grids, key=len)
        self._keep_optional(singular_values_=None, shrinkage_=None, df_=None)
        if spectrum is not None:
            self.singular_values_, n_unpenalized = spectrum
            squares = self.singular_values_**2
            self.shrinkage_ = squares / np.add.outer(self.alpha_, squares)
            self.df_ = n_unpenalized + self.shrinkage_.sum(axis=-1)

    def _check_folds(self, X: Any, groups: Any) -> None:
        if self.cv is not None:
            return
        if is_dask(X):
            raise ValueError(_NEEDS_ROWS)
        if groups is not None:
            raise ValueError("leave-one-out cannot hold out whole groups; use cv=10")
        if self.scoring not in (None, "deviance", "mae"):
            raise ValueError(
                f"leave-one-out takes scoring='deviance' or 'mae', not {self.scoring!r}; "
                "for a scoring function use cv=10"
            )


def _weight_and_spectrum(
    data: Dataset | list[MomentData], options: Options
) -> tuple[float, tuple[Floats, int] | None]:
    """The sum of the weights; and, if they can be had, singular values and the unpenalized rank."""
    runner = Runner(options.threads)
    whole = data if isinstance(data, Dataset) else MomentData.merge(data, runner)
    problem = set_up(whole, options, runner)[0]
    if not decomposition_pays([problem], np.zeros(1), 0.0):
        return problem.weight, None
    return problem.weight, decompose([problem], runner).singular_values()
