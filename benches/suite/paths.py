"""`fit_path`: penalties, options, families and kinds of input."""

import numpy as np
import pandas as pd
import polars as pl

import shrinkpath as sp

from .base import SHAPES, SIZES, Benchmark, data_for
from .data import make_data


def _with_category(X):
    frame = pd.DataFrame(X).add_prefix("x")
    return frame.assign(region=pd.Categorical(np.arange(len(X)) % 12).rename_categories(str))


STORAGES = {
    "float64": lambda X: X,
    "float32": lambda X: X.astype(np.float32),
    "column-major": np.asfortranarray,
    "int8": lambda X: X.round().astype(np.int8),
    "pandas": lambda X: pd.DataFrame(X).add_prefix("x"),
    "polars": pl.DataFrame,
    "categorical": _with_category,
}
SPARSE_SHAPES = {
    "small": (200, 100, 0.1),
    "large": (4_000, 8_000, 0.003),
    "tall": (60_000, 2_500, 0.001),
}
OPTIONS = {
    "weights": lambda n, p: {"sample_weight": 1.0 + np.arange(n) % 3},
    "offset": lambda n, p: {"offset": np.linspace(-1, 1, n)},
    "bounds": lambda n, p: {"bounds": (0, 0.1)},
    "penalty_factor": lambda n, p: {"penalty_factor": np.minimum(np.arange(p), 2)},
    "max_nonzero": lambda n, p: {"max_nonzero": 10},
    "raw": lambda n, p: {"standardize": False, "fit_intercept": False},
}


class Penalty(Benchmark):
    params = (list(SHAPES), [1.0, 0.5, 0.0])
    param_names = ("shape", "l1_ratio")

    def prepare(self, shape, l1_ratio):
        X, y = data_for(shape, shared=0.5)
        return lambda: sp.fit_path(X, y, l1_ratio=l1_ratio, n_jobs=1)


class Option(Benchmark):
    params = (list(SHAPES), list(OPTIONS))
    param_names = ("shape", "option")

    def prepare(self, shape, option):
        X, y = data_for(shape)
        options = OPTIONS[option](*X.shape)
        return lambda: sp.fit_path(X, y, n_jobs=1, **options)


class Storage(Benchmark):
    params = (SIZES, list(STORAGES))
    param_names = ("shape", "storage")

    def prepare(self, shape, storage):
        X, y = data_for(shape)
        X = STORAGES[storage](X)
        return lambda: sp.fit_path(X, y, n_jobs=1)


class Family(Benchmark):
    params = (list(SHAPES), ["binomial", "poisson"])
    param_names = ("shape", "family")

    def prepare(self, shape, family):
        X, y = data_for(shape, family=family)
        return lambda: sp.fit_path(X, y, family=family, n_jobs=1)


class Sparse(Benchmark):
    params = (list(SPARSE_SHAPES), ["csc", "csr", "ridge", "binomial"])
    param_names = ("size", "case")

    def prepare(self, size, case):
        n, p, density = SPARSE_SHAPES[size]
        family = "binomial" if case == "binomial" else "gaussian"
        X, y = make_data(n, p, terms=50, density=density, family=family)
        X = X.tocsr() if case == "csr" else X
        options = {"l1_ratio": 0, "alphas": 10} if case == "ridge" else {"eps": 0.1}
        return lambda: sp.fit_path(X, y, family=family, n_jobs=1, **options)
