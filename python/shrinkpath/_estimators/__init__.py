"""scikit-learn estimators over the same fitting code as the public functions."""

from .elastic_net import ElasticNet, ElasticNetCV, Lasso, LassoCV
from .generalized import (
    LogisticElasticNet,
    LogisticElasticNetCV,
    PoissonElasticNet,
    PoissonElasticNetCV,
)
from .information import ElasticNetIC
from .ridge import Ridge, RidgeCV

__all__ = [
    "ElasticNet",
    "ElasticNetCV",
    "ElasticNetIC",
    "Lasso",
    "LassoCV",
    "LogisticElasticNet",
    "LogisticElasticNetCV",
    "PoissonElasticNet",
    "PoissonElasticNetCV",
    "Ridge",
    "RidgeCV",
]
