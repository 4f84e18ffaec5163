"""The one warning for a call that left points unconverged."""

import os
import sys
import warnings
from collections.abc import Iterable
from types import FrameType

import numpy as np

from .._solutions import Solutions
from .options import Options

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


class ConvergenceWarning(UserWarning):
    """Some fit stopped with a duality gap above `tol`."""


def missed_gaps(solved: Iterable[Solutions]) -> list[float]:
    return [gap for one in solved for gap in one.gaps[~one.converged].tolist()]


def warn_of(missed: list[float], options: Options) -> None:
    if not missed:
        return
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        level, frame = level + 1, frame.f_back
    warnings.warn(
        f"{len(missed)} of the fits did not converge: the largest duality gap is "
        f"{np.max(missed):.2g} of its objective, and tol is {options.tol:g}. "
        f"Raise max_iter (now {options.max_iter}) or tol.",
        ConvergenceWarning,
        stacklevel=level,
    )
