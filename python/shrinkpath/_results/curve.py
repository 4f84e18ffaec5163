"""The cross-validation curve and the two choices on it."""

import numpy as np

from .._types import Floats

# Leave-one-out has a fold for each row, so its losses are worked on this many at a time.
_BLOCK = 50_000


def mean_and_error(fold_losses: Floats, fold_weights: Floats) -> tuple[Floats, Floats]:
    """The weighted mean of each column of `fold_losses`, and its standard error.

    Both are infinite where a loss is not finite. A fold of no weight does not count, and a single
    fold has an error of 0.
    """
    counted = fold_weights > 0
    if not counted.all():
        fold_losses, fold_weights = fold_losses[counted], fold_weights[counted]
    shares = fold_weights / fold_weights.sum()
    with np.errstate(all="ignore"):
        # einsum, unlike a BLAS product, gives the same bits at any thread count.
        mean = np.einsum("f,fa->a", shares, fold_losses)
        # In units of the mean, losses near either end of the float range can be squared.
        unit = np.where(mean == 0, 1.0, np.abs(mean))
        variance = np.zeros_like(mean)
        step = max(1, _BLOCK // len(shares))
        for first in range(0, len(mean), step):
            block = slice(first, first + step)
            deviations = fold_losses[:, block] / unit[block]
            deviations -= np.sign(mean[block])
            deviations *= deviations
            variance[block] = np.einsum("f,fa->a", shares, deviations)
        error = unit * np.sqrt(variance / max(len(shares) - 1, 1))
    finite = np.isfinite(mean)
    return np.where(finite, mean, np.inf), np.where(finite, error, np.inf)


def choose(mean_loss: Floats, std_error: Floats) -> tuple[int, int]:
    """The index of the least loss, and the first index within one standard error of it."""
    best = int(mean_loss.argmin())
    if not np.isfinite(mean_loss[best]):
        raise ValueError("the cross-validated loss is not finite at any alpha; check `scoring`")
    # Python floats overflow to infinity without a warning.
    ceiling = float(mean_loss[best]) + float(std_error[best])
    within = np.isfinite(mean_loss) & (mean_loss <= ceiling)
    return best, int(within.argmax())
