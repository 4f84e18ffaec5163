"""Logistic and Poisson regression with the elastic-net penalty."""

from typing import Any

from .predictors import Classifier, CountRegressor
from .selection import CrossValidated, GivenAlpha


class LogisticElasticNet(GivenAlpha, Classifier):
    """Logistic regression on any two labels, at one alpha.

    It minimizes the weighted mean log loss plus the penalty of `ElasticNet`, whose parameters and
    attributes it has. With `standardize=False` it is scikit-learn's `LogisticRegression` with
    `C = 1 / (alpha * sum(sample_weight))`.

    Attributes
    ----------
    classes_ : the two labels, sorted; the coefficients are for the log odds of the second
    coef_, intercept_ : of shapes (1, features) and (1,), as in scikit-learn
    """

    def __init__(
        self,
        alpha: Any = 0.01,
        *,
        l1_ratio: float = 0.5,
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


class LogisticElasticNetCV(CrossValidated, Classifier):
    """`LogisticElasticNet` with alpha, and optionally l1_ratio, chosen by cross-validation.

    It has the parameters and attributes of `ElasticNetCV`, without `mse_path_`. A number of folds
    is stratified, and `scoring` may also be "auc" (reported as 1 - AUC) or "error".
    """

    def __init__(
        self,
        *,
        l1_ratio: Any = 0.5,
        alphas: Any = 100,
        eps: float | None = None,
        cv: Any = 10,
        rule: str = "min",
        scoring: Any = None,
        random_state: Any = 0,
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


class PoissonElasticNet(GivenAlpha, CountRegressor):
    """Poisson regression with a log link, at one alpha.

    It minimizes half the weighted mean deviance plus the penalty of `ElasticNet`, whose parameters
    and attributes it has. With `l1_ratio=0` and `standardize=False` it is scikit-learn's
    `PoissonRegressor`. For counts over unequal exposures, pass `offset=log(exposure)`.
    """

    def __init__(
        self,
        alpha: Any = 0.01,
        *,
        l1_ratio: float = 0.5,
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


class PoissonElasticNetCV(CrossValidated, CountRegressor):
    """`PoissonElasticNet` with alpha, and optionally l1_ratio, chosen by cross-validation.

    It has the parameters and attributes of `ElasticNetCV`, without `mse_path_`.
    """

    def __init__(
        self,
        *,
        l1_ratio: Any = 0.5,
        alphas: Any = 100,
        eps: float | None = None,
        cv: Any = 10,
        rule: str = "min",
        scoring: Any = None,
        random_state: Any = 0,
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
