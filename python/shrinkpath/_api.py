"""The public functions."""

from typing import Any

from ._fitting.cross_validation import cross_validate
from ._fitting.options import Options
from ._fitting.path import fit_paths
from ._fitting.scoring import Scoring
from ._results import CVResult, Path
from ._streaming import read_fold_source, read_source


def fit_path(
    X: Any,
    y: Any = None,
    *,
    l1_ratio: float = 1.0,
    alphas: Any = 100,
    eps: float | None = None,
    family: str = "gaussian",
    sample_weight: Any = None,
    offset: Any = None,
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
) -> Path:
    """Fit a model at each of many penalty strengths.

    With weights w that sum to 1, column deviations s and penalty factors f, each fit minimizes::

        sum_i w_i loss(y_i, b0 + offset_i + x_i.b)
          + alpha * sum_j f_j * (l1_ratio * |s_j b_j| + (1 - l1_ratio) / 2 * (s_j b_j)^2)

    where the loss is half the unit deviance. Coefficients are in the units of X.

    Parameters
    ----------
    X, y : arrays, sparse matrices, data frames or Dask collections; or `Moments` as X, with no y
    l1_ratio : from 0 (ridge) to 1 (lasso)
    alphas : how many automatic alphas, or the alphas themselves in any order
    eps : smallest over largest automatic alpha; by default 1e-4 if n > p, else 1e-2
    family : "gaussian", "binomial" or "poisson"
    sample_weight, offset : a value for each row
    standardize : if false, every s_j is 1
    fit_intercept : if false, b0 is 0 and nothing is centred
    penalty_factor : an array or {column: factor}; 0 leaves a term unpenalized, inf excludes it
    bounds : (lower, upper), each a number, an array or {column: bound}, with 0 between them
    max_nonzero : ends the path before it has more terms than this
    unknown_levels : "error" or "ignore", for a level first seen when predicting
    tol : the largest duality gap, over the objective
    max_iter : sweeps and Newton steps for one alpha
    n_jobs : threads, which never change the result; by default all usable cores
    progress : show a progress bar
    """
    options = Options(
        l1_ratio=l1_ratio,
        alphas=alphas,
        eps=eps,
        family=family,
        standardize=standardize,
        fit_intercept=fit_intercept,
        penalty_factor=penalty_factor,
        bounds=bounds,
        max_nonzero=max_nonzero,
        unknown_levels=unknown_levels,
        tol=tol,
        max_iter=max_iter,
        n_jobs=n_jobs,
        progress=progress,
    )
    data = read_source(X, y, options, sample_weight=sample_weight, offset=offset)
    return fit_paths(data, options)[0]


def cross_validate_path(
    X: Any,
    y: Any = None,
    *,
    cv: Any = 10,
    groups: Any = None,
    scoring: Scoring = None,
    random_state: Any = 0,
    sample_weight: Any = None,
    offset: Any = None,
    **options: Any,
) -> CVResult:
    """Fit a path, and estimate each alpha's loss on held-out rows.

    Takes every option of `fit_path`. `l1_ratio` may be a list, whose values share the folds.
    X may be a list of `Moments`, with no y: each is then a fold.
    An automatic grid grows while the least loss lies at its small end and is still falling.

    Parameters
    ----------
    cv : a number of folds, a scikit-learn splitter, or (train, test) index pairs
    groups : a label for each row; a group is held out whole
    scoring : "deviance" (the default), "mae", "auc", "error", or a loss f(y, prediction, weight)
    random_state : seeds the shuffle when `cv` is a number
    """
    checked = Options(**options)
    folding = {"cv": cv, "groups": groups, "scoring": scoring, "random_state": random_state}
    data = read_fold_source(X, y, checked, sample_weight=sample_weight, offset=offset, **folding)
    return cross_validate(data, checked, **folding)[0]
