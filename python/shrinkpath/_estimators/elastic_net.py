"""The lasso and the elastic net for squared error."""

from typing import Any, ClassVar

from .predictors import Regressor
from .selection import CrossValidated, GivenAlpha


class ElasticNet(GivenAlpha, Regressor):
    """Least squares with a mix of L1 and L2 penalties, at one alpha.

    With weights w that sum to 1 and column deviations s, it minimizes::

        sum_i w_i (y_i - b0 - offset_i - x_i.b)^2 / 2
          + alpha * sum_j (l1_ratio * |s_j b_j| + (1 - l1_ratio) / 2 * (s_j b_j)^2)

    With `standardize=False` every s_j is 1, and this is scikit-learn's `ElasticNet`. The columns
    of a 2-D y are fitted separately, and each attribute then has an entry for each target.

    Parameters
    ----------
    alpha : the strength of the penalty, at least 0; for a 2-D y it may be one for each target
    l1_ratio : from 0 (ridge) to 1 (lasso)
    positive : sets every lower bound to 0
    warm_start : starts from the last fit's coefficients, if it had the same columns
    standardize, fit_intercept, penalty_factor, bounds, unknown_levels, tol, max_iter, n_jobs :
        as in `fit_path`

    Attributes
    ----------
    coef_, intercept_ : in the units of X; a categorical column has a coefficient for each level
    model_ : the `Model`, with `feature_names` and `coef_table()`
    dual_gap_ : the duality gap over the objective, which `tol` bounds
    n_iter_ : sweeps and Newton steps
    n_features_in_, feature_names_in_ : the columns of X; the names only if it had any
    """

    _many_targets = True

    def __init__(
        self,
        alpha: Any = 1.0,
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


class Lasso(GivenAlpha, Regressor):
    """Least squares with an L1 penalty, at one alpha.

    With weights w that sum to 1 and column deviations s, it minimizes::

        sum_i w_i (y_i - b0 - offset_i - x_i.b)^2 / 2 + alpha * sum_j |s_j b_j|

    With `standardize=False` every s_j is 1, and this is scikit-learn's `Lasso`. It is `ElasticNet`
    with `l1_ratio=1`, and has the same other parameters and attributes.
    """

    _many_targets = True
    _fixed: ClassVar[dict[str, Any]] = {"l1_ratio": 1.0}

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


class ElasticNetCV(CrossValidated, Regressor):
    """`ElasticNet` with alpha, and optionally l1_ratio, chosen by cross-validation.

    Parameters
    ----------
    l1_ratio : a number from 0 to 1, or a list of them to choose from on shared folds
    alphas : how many automatic alphas, or the alphas themselves
    cv : a number of shuffled folds, a scikit-learn splitter, or (train, test) index pairs
    rule : "min" for the least mean loss, or "1se" for the largest alpha within a standard error
    scoring : "deviance" (the default: mean squared error), "mae", or f(y, prediction, weight)
    positive : sets every lower bound to 0
    the others : as in `cross_validate_path`

    Attributes
    ----------
    alpha_, l1_ratio_ : the choice
    alphas_ : the decreasing grid of `l1_ratio_`
    mse_path_ : its held-out mean squared errors, alphas x folds; absent with another `scoring`
    cv_result_ : the `CVResult`, with the curve, the path and `plot()`
    the others : as in `ElasticNet`, for the fit on all rows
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


class LassoCV(CrossValidated, Regressor):
    """`Lasso` with alpha chosen by cross-validation.

    It is `ElasticNetCV` with `l1_ratio=1`, and has the same other parameters and attributes.
    """

    _fixed: ClassVar[dict[str, Any]] = {"l1_ratio": 1.0}

    def __init__(
        self,
        *,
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
