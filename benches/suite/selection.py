"""`cross_validate_path`."""

import numpy as np

import shrinkpath as sp

from .base import SHAPES, SIZES, Benchmark, data_for

CASES = {
    "groups": lambda n: {"groups": np.arange(n) % 25},
    "l1_ratios": lambda n: {"l1_ratio": [0.5, 1.0]},
    "mae": lambda n: {"scoring": "mae"},
    "auc": lambda n: {"family": "binomial", "scoring": "auc", "alphas": 10},
}


class CrossValidation(Benchmark):
    params = (list(SHAPES), [1, 2])
    param_names = ("shape", "n_jobs")

    def prepare(self, shape, n_jobs):
        X, y = data_for(shape)
        return lambda: sp.cross_validate_path(X, y, n_jobs=n_jobs)


class CrossValidationOption(Benchmark):
    params = (SIZES, list(CASES))
    param_names = ("shape", "case")

    def prepare(self, shape, case):
        options = CASES[case](SHAPES[shape][0])
        X, y = data_for(shape, family=options.get("family", "gaussian"))
        return lambda: sp.cross_validate_path(X, y, cv=3, n_jobs=1, **options)
