"""The scikit-learn estimators."""

import numpy as np

# Imported once here, since asv forks each benchmark from the process that imported the suite.
import sklearn.base  # noqa: F401

import shrinkpath as sp

from .base import SHAPES, SIZES, Benchmark, data_for

_FEW_FITS = {"cv": 3, "alphas": 10}
# Each estimator's family and options. RidgeCV is leave-one-out.
ESTIMATORS = {
    "Ridge": ("gaussian", {}),
    "Lasso": ("gaussian", {"alpha": 0.02}),
    "ElasticNet": ("gaussian", {"alpha": 0.05}),
    "RidgeCV": ("gaussian", {}),
    "LassoCV": ("gaussian", {"cv": 3}),
    "ElasticNetCV": ("gaussian", _FEW_FITS),
    "ElasticNetIC": ("gaussian", {}),
    "LogisticElasticNet": ("binomial", {}),
    "LogisticElasticNetCV": ("binomial", _FEW_FITS),
    "PoissonElasticNet": ("poisson", {}),
    "PoissonElasticNetCV": ("poisson", _FEW_FITS),
}


def _unfitted(name, shape):
    family, options = ESTIMATORS[name]
    return getattr(sp, name)(n_jobs=1, **options), *data_for(shape, family=family)


class Fit(Benchmark):
    params = (list(SHAPES), list(ESTIMATORS))
    param_names = ("shape", "estimator")

    def prepare(self, shape, name):
        estimator, X, y = _unfitted(name, shape)
        return lambda: estimator.fit(X, y)


class FitManyTargets(Benchmark):
    params = (SIZES, ["Lasso", "RidgeCV"])
    param_names = ("shape", "estimator")

    def prepare(self, shape, name):
        estimator, X, y = _unfitted(name, shape)
        targets = y[:, None] + np.random.default_rng(0).standard_normal((len(y), 8))
        return lambda: estimator.fit(X, targets)


class Predict(Benchmark):
    params = (SIZES, ["Lasso", "LogisticElasticNet"])
    param_names = ("shape", "estimator")

    def prepare(self, shape, name):
        estimator, X, y = _unfitted(name, shape)
        estimator.fit(X, y)
        return lambda: estimator.predict(X)
