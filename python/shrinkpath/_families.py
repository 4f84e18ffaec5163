"""What the Python layer needs of each family. The solver's side is in `src/family`."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ._types import Floats


class Family(NamedTuple):
    # From the linear predictor to the mean, and back.
    mean: Callable[[Floats], Floats]
    link: Callable[[float], float]
    variance: Callable[[float], float]
    # The unit deviance of y at a linear predictor: twice the loss.
    deviance: Callable[[Floats, Floats], Floats]


def _logistic(eta: Floats) -> Floats:
    odds = np.exp(-np.abs(eta))
    mean: Floats = np.where(eta > 0, 1.0, odds) / (1 + odds)
    return mean


def _exp(eta: Floats) -> Floats:
    """Saturates near the largest float instead of overflowing."""
    return np.exp(np.minimum(eta, 709.0))


def _binomial_deviance(y: Floats, eta: Floats) -> Floats:
    return 2 * (np.log1p(np.exp(-np.abs(eta))) + ((eta > 0) - y) * eta)


def _poisson_deviance(y: Floats, eta: Floats) -> Floats:
    return 2 * (_exp(eta) - y - y * (eta - np.log(np.where(y > 0, y, 1.0))))


FAMILIES = {
    "gaussian": Family(
        mean=lambda eta: eta,
        link=lambda mean: mean,
        variance=lambda _mean: 1.0,
        deviance=lambda y, eta: (y - eta) ** 2,
    ),
    "binomial": Family(
        mean=_logistic,
        link=lambda mean: float(np.log(mean) - np.log1p(-mean)),
        variance=lambda mean: mean * (1 - mean),
        deviance=_binomial_deviance,
    ),
    "poisson": Family(
        mean=_exp,
        link=lambda mean: float(np.log(mean)),
        variance=lambda mean: mean,
        deviance=_poisson_deviance,
    ),
}
