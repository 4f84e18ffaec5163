"""Fast, certified ridge, lasso and elastic-net paths."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._native import __version__
from ._results import CVResult, Model, Path, load

if TYPE_CHECKING:
    from ._api import cross_validate_path, fit_path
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
    from ._fitting.convergence import ConvergenceWarning
    from ._streaming import Moments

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
    "Moments",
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

_HOMES = {
    "ConvergenceWarning": "._fitting.convergence",
    "Moments": "._streaming",
    "cross_validate_path": "._api",
    "fit_path": "._api",
}


def __getattr__(name: str) -> Any:
    """Serving a model needs nothing that fits one, so the rest is loaded on first use."""
    if name not in __all__:
        raise AttributeError(f"module 'shrinkpath' has no attribute {name!r}")
    globals()[name] = getattr(import_module(_HOMES.get(name, "._estimators"), __name__), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
