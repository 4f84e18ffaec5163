"""Data in chunks: `Moments` and Dask."""

import operator
from functools import reduce

import dask.array as da
import numpy as np

import shrinkpath as sp

from .base import SIZES, Benchmark, data_for

CHUNKS = 10


class Moments(Benchmark):
    params = (SIZES, ["from_data", "merge", "fit_path", "cross_validate_path"])
    param_names = ("shape", "step")

    def prepare(self, shape, step):
        X, y = data_for(shape)
        chunks = list(map(sp.Moments.from_data, np.split(X, CHUNKS), np.split(y, CHUNKS)))
        total = reduce(operator.add, chunks)
        return {
            "from_data": lambda: sp.Moments.from_data(X, y),
            "merge": lambda: reduce(operator.add, chunks),
            "fit_path": lambda: sp.fit_path(total, n_jobs=1),
            "cross_validate_path": lambda: sp.cross_validate_path(chunks, n_jobs=1),
        }[step]


class Dask(Benchmark):
    params = (SIZES, ["fit_path", "cross_validate_path"])
    param_names = ("shape", "function")

    def prepare(self, shape, function):
        X, y = data_for(shape)
        rows = len(y) // CHUNKS
        X, y = da.from_array(X, (rows, -1), name=False), da.from_array(y, rows, name=False)
        return lambda: getattr(sp, function)(X, y)
