"""Automatic alphas."""

import numpy as np

from .._threads import Runner
from .._types import Floats
from .solver import Problem

MOST_EXTENSIONS = 10
# A curve is flat once a factor of ten in alpha gains less than this share of the loss.
_FLAT = 1e-4


def _equal_alphas(problem: Problem) -> Floats:
    """For each penalized column alone, the ridge alpha that halves its coefficient."""
    ridge = problem.columns.ridge
    if not ridge.any():
        return np.ones(1)
    return np.clip(problem.curvature / np.maximum(ridge[ridge > 0], 1e-200), 1e-280, 1e280)


def alphas_for(problem: Problem, l1_ratio: float, runner: Runner) -> Floats:
    options = problem.options
    if not isinstance(options.alphas, int):
        return options.alphas
    is_tall = problem.n_rows > np.count_nonzero(problem.columns.usable)
    eps = 1e-4 if is_tall else 1e-2
    if l1_ratio == 0:
        # The sum bounds the largest eigenvalue, so at the top no direction keeps over 0.1%.
        equal = _equal_alphas(problem)
        top = 1e3 * float(equal.sum())
        bottom = eps / 10 * max(float(equal.min()), 1e-12 * float(equal.max()))
    else:
        top = min(problem.first_alpha(l1_ratio, runner), 1e300) or 1.0
        bottom = eps * top
        if l1_ratio < 1:
            # The first alpha has the units of y, and the L2 part does not.
            bottom = min(bottom, eps * float(np.median(_equal_alphas(problem))) / (1 - l1_ratio))
    ratio = options.eps or max(bottom / top, 1e-300)
    alphas: Floats = top * ratio ** (np.arange(options.alphas) / max(options.alphas - 1, 1))
    return alphas


def continuation(alphas: Floats) -> Floats:
    """A further factor of ten below a strictly decreasing grid, in at most 100 of its steps."""
    step = alphas[-1] / alphas[-2]
    count = min(np.ceil(-1 / np.log10(step)), 100)
    more: Floats = alphas[-1] * step ** np.arange(1, count + 1)
    return more


def is_still_falling(alphas: Floats, losses: Floats) -> bool:
    """Whether the least loss is at the small end of the grid, and not on a plateau."""
    if (
        len(alphas) < 2
        or losses.argmin() != len(losses) - 1
        or not alphas[-2] > alphas[-1] > 1e-280
    ):
        return False
    before = losses[max(0, len(losses) - 1 - len(continuation(alphas)))]
    return bool(before - losses[-1] > _FLAT * abs(losses[-1]) + 1e-13 * abs(losses[0]))
