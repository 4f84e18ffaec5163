"""The elastic net with alpha chosen by an information criterion."""

from typing import Any, Self

import numpy as np

from .._fitting.information import CRITERIA, information_criteria
from .._fitting.options import choice, real_number
from .._streaming import read_source
from .predictors import Regressor


class ElasticNetIC(Regressor):
    """`ElasticNet` with alpha chosen from one path by AIC, BIC or extended BIC.

    With noise variance v and degrees of freedom df, it picks the alpha of least::

        n log(2 pi v) + RSS / v + c df

    Weights count as frequencies here, so their sum matters if it exceeds the number of rows.

    Parameters
    ----------
    l1_ratio : from 0 (ridge) to 1 (lasso)
    criterion : "aic" (c = 2), "bic" (c = log n) or "ebic" (c = log n + log of the number of
        penalized columns, which suits wide data)
    noise_variance : v; by default that of least squares, or on wide data that of a scaled lasso
    positive : sets every lower bound to 0
    the others : as in `fit_path`

    Attributes
    ----------
    alpha_ : the choice; the largest on a tie
    alphas_, criterion_, df_ : the decreasing grid, and each alpha's criterion and degrees of
        freedom (without the intercept)
    noise_variance_ : the v that was used
    path_ : the `Path`
    the others : as in `ElasticNet`
    """

    criterion: str
    noise_variance: float | None

    def __init__(
        self,
        l1_ratio: float = 1.0,
        criterion: str = "bic",
        noise_variance: float | None = None,
        *,
        alphas: Any = 100,
        eps: float | None = None,
        standardize: bool = True,
        fit_intercept: bool = True,
        penalty_factor: Any = None,
        bounds: Any = None,
        positive: bool = False,
        max_nonzero: int | None = None,
        unknown_levels: str = "error",
        tol: float = 1e-4,
        max_iter: int = 100_000,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self._store(locals())

    def fit(self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None) -> Self:
        """X is an array, a sparse matrix, a data frame or a Dask collection."""
        options, criterion = self._options(), choice("criterion", self.criterion, CRITERIA)
        variance = self.noise_variance
        if variance is not None:
            variance = real_number("noise_variance", variance, 1e-308, 1e308, "positive and finite")
        data = self._read(read_source, X, y, options, sample_weight=sample_weight, offset=offset)
        self.path_, self.criterion_, self.df_, self.noise_variance_ = information_criteria(
            data, options, criterion, variance
        )
        selection = {
            "method": "information criterion",
            "criterion": criterion,
            "noise_variance": self.noise_variance_,
        }
        self._keep([self.path_.model(int(np.argmin(self.criterion_)), selection)])
        self.alpha_, self.alphas_ = self.model_.alpha, self.path_.alphas
        return self
