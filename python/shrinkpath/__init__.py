"""Fast, certified ridge, lasso and elastic-net paths."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._native import __version__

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
    from ._results import CVResult, Model, Path, load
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
    **dict.fromkeys(["CVResult", "Model", "Path", "load"], "._results"),
    "ConvergenceWarning": "._fitting.convergence",
    "Moments": "._streaming",
    "cross_validate_path": "._api",
    "fit_path": "._api",
}


def __getattr__(name: str) -> Any:
    """Names load on first use, so that serving a model imports nothing that fits one."""
    if name not in __all__:
        raise AttributeError(f"module 'shrinkpath' has no attribute {name!r}")
    globals()[name] = getattr(import_module(_HOMES.get(name, "._estimators"), __name__), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
