"""Predicting, model files and importing."""

from pathlib import Path

import shrinkpath as sp

from .base import SIZES, Benchmark, data_for
from .paths import STORAGES


def _model(X, y):
    return sp.fit_path(X, y, alphas=[0.05]).select(alpha=0.05)


class PredictModel(Benchmark):
    params = (["one", "all"], ["float64", "polars", "categorical"])
    param_names = ("rows", "storage")

    def prepare(self, rows, storage):
        X, y = data_for("small" if rows == "one" else "tall")
        X = STORAGES[storage](X)
        model, new = _model(X, y), X[:1] if rows == "one" else X
        return lambda: model.predict(new)


class PredictPath(Benchmark):
    params = (SIZES,)
    param_names = ("shape",)

    def prepare(self, shape):
        X, y = data_for(shape)
        path = sp.fit_path(X, y)
        return lambda: path.predict(X)


class ModelFile(Benchmark):
    params = (["small", "wide"], ["save", "load"])
    param_names = ("shape", "action")

    def prepare(self, shape, action):
        # asv runs each benchmark in a temporary folder.
        model, file = _model(*data_for(shape)), Path("model.json")
        model.save(file)
        return (lambda: model.save(file)) if action == "save" else (lambda: sp.load(file))


def timeraw_import():
    return "import shrinkpath", "import numpy"
