"""Choosing alpha by an information criterion, from one Gaussian path.

With v the noise variance, RSS the weighted residual sum of squares and df the degrees of freedom
(see `freedom.py`; for the lasso, the number of terms), the chosen alpha is the one of least

    n log(2 pi v) + RSS / v + c df

where c is 2 for "aic", log(n) for "bic", and log(n) + log(q) for "ebic". The first two are the
formula of scikit-learn's `LassoLarsIC`. The last is the extended BIC with gamma = 1/2, in the form
that charges 2 gamma log(q) for each degree of freedom; q counts the penalized candidates.
An automatic grid grows while the least criterion lies at its small end and is still falling.

Weights are frequencies: n is the larger of their sum and the count of positive ones, and RSS is n
times the weighted mean squared residual. Scale weights to sum to 1 if only their ratios matter.

Unless it is given, v is estimated once, whatever the l1_ratio. Let p count the columns that can
enter (not constant, not excluded), and i be 1 with an intercept and otherwise 0.

- If n > p + i, v is RSS / (n - p - i) of least squares within the bounds.
- Otherwise, or if least squares leaves no residual, v comes from a scaled lasso: on standardized
  columns, alpha falls in steps of 5% until it is at most sqrt(v log(q) / n), where v is that fit's
  RSS / (n - terms - i), or until the terms would exceed n / 2. The penalty then still holds off
  most noise terms, so interpolating does not pay. Signal that this lasso misses or shrinks counts
  as noise, so v errs high and the choice sparse when there are many true terms.
"""

import math
from typing import NamedTuple

import numpy as np

from .._input import Dataset
from .._results import Path
from .._solutions import Solutions
from .._threads import Runner
from .._types import Floats
from .columns import inverse
from .convergence import missed_gaps, warn_of
from .freedom import degrees_of_freedom
from .grid import continuation
from .moment_data import MomentData
from .options import Options
from .path import grid_of, limit_of, set_up, solve, to_path
from .progress import Progress
from .solver import Limit, Problem

CRITERIA = ("aic", "bic", "ebic")
_MOST_DECADES = 10
# A criterion is flat once a factor of ten in alpha gains less than this. A term costs at least 2.
_FLAT = 1.0
# A share of the variance of y below this is rounding error.
_ROUNDING = 1e-13
# The scaled lasso's guesses of the noise's deviation over that of y, solved a row at a time.
_GUESSES = (0.95 ** np.arange(180)).reshape(-1, 12)


class Criteria(NamedTuple):
    path: Path
    # These two have a value for each alpha.
    values: Floats
    df: Floats
    noise_variance: float


def information_criteria(
    data: Dataset | MomentData, options: Options, criterion: str, noise_variance: float | None
) -> Criteria:
    l1_ratio, limit, quiet = options.l1_ratio, limit_of(options), Runner(options.threads)
    with Progress(options.progress, options.n_alphas, "alpha") as progress:
        runner = Runner(options.threads, progress.show)
        (problem,) = set_up(data, options, runner)
        alphas = grid_of(problem, l1_ratio, runner, classical=False)
        (solved,) = solve([problem], [alphas], l1_ratio, runner, limit)
        path = to_path(data, problem, l1_ratio, solved)
        df = degrees_of_freedom(data, problem, solved, l1_ratio, quiet)
        progress.finish(options.n_alphas)

    # Variances are handled as shares of that of y, whose square may not fit in a float.
    n, scale = problem.n_rows, problem.data.response_scale
    noise_fits: list[Solutions] = []
    if noise_variance is None:
        share = max(_noise_share(problem, solved, quiet, noise_fits), _ROUNDING)
        deviation = math.sqrt(share) * scale
    else:
        deviation = math.sqrt(noise_variance)
    charges = {"aic": 2, "bic": math.log(n), "ebic": math.log(n) + _log_candidates(problem)}

    def costs() -> Floats:
        with np.errstate(over="ignore"):
            misfit = n * (np.sqrt(_unexplained(problem, solved)) * scale / deviation) ** 2
        total: Floats = misfit + charges[criterion] * df
        return total

    for _ in range(_MOST_DECADES if options.is_automatic else 0):
        if solved.stop_reason or not _is_falling(solved.alphas, costs()):
            break
        alphas, start = continuation(solved.alphas), _last_coef(problem, solved)
        (more,) = solve([problem], [alphas], l1_ratio, quiet, limit, start[None])
        df = np.append(df, degrees_of_freedom(data, problem, more, l1_ratio, quiet))
        solved = solved.followed_by(more)

    warn_of(missed_gaps([solved, *noise_fits]), options)
    values = n * (math.log(2 * math.pi) + 2 * math.log(deviation)) + costs()
    return Criteria(Path(path.setting, solved), values, df, noise_variance or deviation**2)


def _is_falling(alphas: Floats, costs: Floats) -> bool:
    if len(alphas) < 2 or costs.argmin() < len(costs) - 1 or not alphas[-2] > alphas[-1] > 1e-280:
        return False
    decade_before = max(int(np.count_nonzero(alphas >= 10 * alphas[-1])) - 1, 0)
    return bool(costs[decade_before] > costs[-1] + _FLAT)


def _log_candidates(problem: Problem) -> float:
    return math.log(int(np.count_nonzero(problem.columns.ridge)) or 1)


def _unexplained(problem: Problem, solved: Solutions) -> Floats:
    gram, rows = problem.data.gram, problem.data.rows
    varies = rows.y.any() if rows else gram is not None and gram[-1, -1] > 0
    return np.maximum(1 - solved.explained, 0.0) * varies


def _last_coef(problem: Problem, solved: Solutions) -> Floats:
    return solved.coef(len(solved.alphas) - 1, len(problem.data.factor))


def _noise_share(problem: Problem, path: Solutions, runner: Runner, fits: list[Solutions]) -> float:
    """The noise variance over that of y. The fits that it takes are added to `fits`."""
    n = problem.n_rows
    spare = n - int(np.count_nonzero(problem.columns.usable)) - problem.options.fit_intercept
    if spare > 0:
        start = _last_coef(problem, path)
        least_squares = problem.descend(np.zeros(1), 1.0, runner, Limit(), start)
        left = float(_unexplained(problem, least_squares)[0])
        if left > _ROUNDING:
            fits.append(least_squares)
            return left * n / spare
    return _scaled_lasso(problem, runner, fits)


def _scaled_lasso(problem: Problem, runner: Runner, fits: list[Solutions]) -> float:
    n, data = problem.n_rows, problem.data
    # Columns at unit norm and penalized alike, since the level below is derived for those.
    even = np.where(np.isinf(data.strength), np.inf, data.strength > 0)
    scale = np.where(data.factor > 0, inverse(data.factor), 1.0)
    lasso = problem._replace(data=data._replace(scale=scale, strength=even))
    level = data.response_scale * math.sqrt(max(_log_candidates(problem), 1.0) / n)
    limit = Limit(min(int(n / 2), len(scale)))
    share, start = 1.0, None
    for guesses in _GUESSES:
        solved = lasso.descend(level * guesses, 1.0, runner, limit, start)
        fits.append(solved)
        spare = np.maximum(n - np.diff(solved.starts) - problem.options.fit_intercept, 1)
        for guess, share in zip(guesses, _unexplained(problem, solved) * n / spare, strict=False):
            if share >= guess**2:
                return float(share)
        if solved.stop_reason or share == 0:
            break
        start = _last_coef(problem, solved)
    return float(share)
