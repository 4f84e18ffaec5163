"""A path's losses on held-out rows, from the rows themselves or from their moments."""

import numpy as np

from .. import _native
from .._input import Dataset
from .._solutions import Solutions
from .._threads import Runner
from .._types import Floats
from .algebra import product
from .columns import Standardization
from .moment_data import MomentData
from .scoring import Scorer
from .splits import Split, weights_of

# Predictions held at once.
_BLOCK = 4_000_000


def row_losses(
    data: Dataset,
    split: Split,
    scorer: Scorer,
    trained: Standardization,
    target: int,
    solved: Solutions,
    runner: Runner,
) -> Floats:
    weights = weights_of(data, split.test)
    rows = np.flatnonzero(weights)
    columns, coefs = solved.compact(data.schema.n_features)
    # Standardized columns let sparse storage tell which it must centre explicitly.
    coefs /= trained.factor[columns]
    step, losses = max(8, _BLOCK // len(rows)), []
    for block in (slice(first, first + step) for first in range(0, len(coefs), step)):
        etas = _native.predict(
            data.matrix,
            coefs[block],
            runner,
            rows=rows.view(np.uintp),
            columns=columns.view(np.uintp),
            center=trained.center,
            factor=trained.factor,
        )
        etas += solved.levels[block, None]
        if data.offset is not None:
            etas += data.offset[rows]
        losses.append(scorer.losses(data.y[target, rows], etas, weights[rows]))
    return np.concatenate(losses)


def moment_losses(
    train: MomentData,
    test: MomentData,
    fit_intercept: bool,
    target: int,
    solved: Solutions,
    runner: Runner,
) -> tuple[Floats, bool]:
    """Mean squared errors, and whether cancellation left them about ten digits."""
    width = test.schema.n_features
    columns, coefs = solved.compact(width)
    # A residual is a combination of the columns used and y.
    columns = np.append(columns, width + target)
    combination = np.column_stack((-coefs, np.ones(len(coefs))))
    if fit_intercept:
        drift = (test.origin - train.origin) + (test.shift - train.shift)
    else:
        drift = test.origin + test.shift
    with np.errstate(over="ignore", invalid="ignore"):
        scaled = combination * test.deviation[columns]
        spread = product(scaled, test.correlation[np.ix_(columns, columns)], runner) * scaled
        bias = (combination * drift[columns]).sum(axis=1)
        losses = np.maximum(spread.sum(axis=1), 0.0) + bias**2
        return losses, bool((losses >= 1e-5 * (scaled**2).sum(axis=1)).all())
