"""Times shrinkpath or scikit-learn: `python -m benches.compare.worker SOLVER FOLDER SECONDS`.

Prints its version when ready. Then for each line "TASK TOL" on its input it repeats the fit for
SECONDS, saves the solution and prints the least time. glmnet.R does the same for glmnet.
"""

import importlib
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from scipy import sparse

from .problem import Problem, mean_and_scale

MAX_ITER = 1_000_000


def fit_shrinkpath(sp, problem, task, tol):
    work = problem.work
    options = dict(alphas=problem.alphas, l1_ratio=work.l1_ratio, family=work.family, tol=tol)
    if task == "cv":
        path = sp.cross_validate_path(problem.X, problem.y, cv=problem.splits(), **options).path
    else:
        path = sp.fit_path(problem.X, problem.y, **options)
    return path.intercepts, path.sparse_coefs


def fit_sklearn(models, problem, task, tol):
    """scikit-learn does not standardize, so that is done here, and timed."""
    work, X = problem.work, problem.X
    if work.density:
        mean, scale = mean_and_scale(X)
        Z = sparse.csc_array(
            (X.data / scale.repeat(np.diff(X.indptr)), X.indices, X.indptr), X.shape
        )
        shift = np.zeros(work.p)
    else:
        by_columns = work.family == "gaussian" and work.l1_ratio > 0 and not _uses_gram(work)
        shift = X.mean(axis=0)
        Z = np.subtract(X, shift, order="F" if by_columns else "C")
        scale = np.sqrt(np.einsum("ij,ij->j", Z, Z) / work.n)
        Z *= 1 / scale
    if task == "cv":
        options = dict(alphas=problem.alphas, l1_ratio=work.l1_ratio, tol=tol, max_iter=MAX_ITER)
        model = models.ElasticNetCV(cv=problem.splits(), **options).fit(Z, problem.y)
        intercepts, coefs = np.array([model.intercept_]), model.coef_[None]
    elif work.family == "binomial":
        intercepts, coefs = _logistic_path(models, problem, Z, tol)
    elif work.l1_ratio == 0:
        intercepts, coefs = _ridge_path(models, problem, Z, tol)
    else:
        Z_mean = mean / scale if work.density else np.zeros(work.p)
        intercepts, coefs = _elastic_net_path(models, problem, Z, Z_mean, tol)
    coefs = coefs / scale
    return intercepts - coefs @ shift, coefs


def _uses_gram(work):
    return work.n > work.p and work.task != "fit" and not work.density


def _elastic_net_path(models, problem, Z, Z_mean, tol):
    work, centred = problem.work, problem.y - problem.y.mean()
    options = dict(alphas=problem.alphas, l1_ratio=work.l1_ratio, tol=tol, max_iter=MAX_ITER)
    if _uses_gram(work):
        options.update(precompute=Z.T @ Z, Xy=Z.T @ centred)
    else:
        options.update(precompute=False, X_offset=Z_mean, X_scale=np.ones(work.p))
    coefs = models.enet_path(Z, centred, check_input=False, **options)[1].T
    return problem.y.mean() - coefs @ Z_mean, coefs


def _ridge_path(models, problem, Z, tol):
    """A copy of y for each alpha, so that they share one Gram matrix or decomposition."""
    direct = "cholesky" if max(Z.shape) > 5 * min(Z.shape) else "svd"
    solver = "sparse_cg" if problem.work.density else direct
    model = models.Ridge(problem.alphas * problem.work.n, solver=solver, tol=tol, copy_X=False)
    model.fit(Z, np.tile(problem.y[:, None], len(problem.alphas)))
    return model.intercept_, model.coef_


def _logistic_path(models, problem, Z, tol):
    """SAGA is the one solver with an L1 penalty, an unpenalized intercept and warm starts."""
    Z = Z.tocsr() if problem.work.density else Z
    options = dict(l1_ratio=problem.work.l1_ratio, tol=tol, max_iter=MAX_ITER, random_state=0)
    model = models.LogisticRegression(solver="saga", warm_start=True, **options)
    intercepts, coefs = [], []
    for alpha in problem.alphas:
        model.set_params(C=1 / (alpha * problem.work.n)).fit(Z, problem.y)
        intercepts.append(model.intercept_[0])
        coefs.append(model.coef_[0].copy())
    return np.array(intercepts), np.array(coefs)


SOLVERS = {
    "shrinkpath": ("shrinkpath", fit_shrinkpath),
    "scikit-learn": ("sklearn.linear_model", fit_sklearn),
}


def main(solver, folder, seconds):
    warnings.simplefilter("ignore")
    module, fit = SOLVERS[solver]
    library, problem = importlib.import_module(module), Problem(Path(folder))
    print(sys.modules[module.partition(".")[0]].__version__, flush=True)
    for line in sys.stdin:
        task, tol = line.split()
        times = []
        while sum(times) < float(seconds):
            start = time.perf_counter()
            solution = fit(library, problem, task, float(tol))
            times.append(time.perf_counter() - start)
        problem.write_solution(*solution)
        print(min(times), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
