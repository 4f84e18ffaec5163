"""Held-out losses. Each takes linear predictors as alphas x rows, and lower is better."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._families import FAMILIES
from .._types import Floats
from .options import choice

Scoring: TypeAlias = str | Callable[[Floats, Floats, Floats], Any] | None


class Scorer(NamedTuple):
    name: str
    # From y, linear predictors and raw weights to a loss for each alpha.
    losses: Callable[[Floats, Floats, Floats], Floats]
    is_squared_error: bool = False


def _one_minus_auc(y: Floats, etas: Floats, weights: Floats) -> Floats:
    """The weighted share of pairs that rank a negative above a positive; ties count half."""
    positive, negative = weights * y, weights * (1 - y)
    if not (positive.any() and negative.any()):
        raise ValueError(
            'scoring="auc" needs both classes in every held-out fold; use fewer folds or "deviance"'
        )
    positive, negative = positive / positive.sum(), negative / negative.sum()
    losses = np.empty(len(etas))
    for index, eta in enumerate(etas):
        ranks = np.unique(eta, return_inverse=True)[1]
        at_rank = np.bincount(ranks, positive)
        losses[index] = (np.bincount(ranks, negative) * (np.cumsum(at_rank) - at_rank / 2)).sum()
    return losses


def _mean_of(row_losses: Callable[[Floats, Floats], Any]) -> Callable[..., Floats]:
    def losses(y: Floats, etas: Floats, weights: Floats) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            means: Floats = np.einsum("ki,i->k", row_losses(y, etas), weights / weights.sum())
        return means

    return losses


def read_scoring(scoring: Scoring, family: str) -> Scorer:
    mean = FAMILIES[family].mean
    if callable(scoring):

        def custom(y: Floats, etas: Floats, weights: Floats) -> Floats:
            return np.array([float(scoring(y.copy(), mean(eta), weights.copy())) for eta in etas])

        return Scorer(getattr(scoring, "__name__", "custom"), custom)
    name = "deviance" if scoring is None else scoring
    choice("scoring", name, ("deviance", "mae", "auc", "error"))
    if name in ("auc", "error") and family != "binomial":
        raise ValueError(f'scoring={name!r} needs family="binomial"')
    losses = {
        "deviance": _mean_of(FAMILIES[family].deviance),
        "mae": _mean_of(lambda y, etas: np.abs(y - mean(etas))),
        "error": _mean_of(lambda y, etas: (etas > 0) != y),
        "auc": _one_minus_auc,
    }
    return Scorer(name, losses[name], name == "deviance" and family == "gaussian")
