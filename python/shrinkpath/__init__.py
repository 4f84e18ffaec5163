"""Fast, certified ridge, lasso and elastic-net paths."""

from typing import TYPE_CHECKING, Any

from ._api import cross_validate_path, fit_path
from ._fitting.convergence import ConvergenceWarning
from ._native import __version__
from ._results import CVResult, Model, Path, load

if TYPE_CHECKING:
    from ._estimators import (
        ElasticNet,
        ElasticNetCV,
        ElasticNetIC,
        Lasso,
        LassoCV,
        LogisticElasticNet,
        LogisticElasticNetCV,
        PoissonElasticNet,
        PoissonElasticNetCV,
        Ridge,
        RidgeCV,
    )

__all__ = [
    "CVResult",
    "ConvergenceWarning",
    "ElasticNet",
    "ElasticNetCV",
    "ElasticNetIC",
    "Lasso",
    "LassoCV",
    "LogisticElasticNet",
    "LogisticElasticNetCV",
    "Model",
    "Path",
    "PoissonElasticNet",
    "PoissonElasticNetCV",
    "Ridge",
    "RidgeCV",
    "__version__",
    "cross_validate_path",
    "fit_path",
    "load",
]


def __getattr__(name: str) -> Any:
    """The estimators import scikit-learn, so they are loaded on first use."""
    if name not in __all__:
        raise AttributeError(f"module 'shrinkpath' has no attribute {name!r}")
    from . import _estimators

    return getattr(_estimators, name)


def __dir__() -> list[str]:
    return __all__
