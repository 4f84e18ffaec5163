"""The scikit-learn estimators."""

import numpy as np

import shrinkpath as sp

from .base import SHAPES, SIZES, Benchmark, data_for

_FEW_FITS = {"cv": 3, "alphas": 10}
# Each estimator's class, family and options. RidgeCV is leave-one-out.
ESTIMATORS = {
    cls.__name__: (cls, family, options)
    for cls, family, options in [
        (sp.Ridge, "gaussian", {}),
        (sp.Lasso, "gaussian", {"alpha": 0.02}),
        (sp.ElasticNet, "gaussian", {"alpha": 0.05}),
        (sp.RidgeCV, "gaussian", {}),
        (sp.LassoCV, "gaussian", {"cv": 3}),
        (sp.ElasticNetCV, "gaussian", _FEW_FITS),
        (sp.ElasticNetIC, "gaussian", {}),
        (sp.LogisticElasticNet, "binomial", {}),
        (sp.LogisticElasticNetCV, "binomial", _FEW_FITS),
        (sp.PoissonElasticNet, "poisson", {}),
        (sp.PoissonElasticNetCV, "poisson", _FEW_FITS),
    ]
}


def _unfitted(name, shape):
    cls, family, options = ESTIMATORS[name]
    return cls(n_jobs=1, **options), *data_for(shape, family=family)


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
