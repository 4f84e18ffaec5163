"""Ridge on wide data, from the products of rows.

With columns Z rescaled so that the penalty is plain, the coefficients are Z'a for the dual
solution a of (Z Z' + alpha I) a = y. Unpenalized columns are projected out first.
"""

from typing import NamedTuple

import numpy as np

from .. import _native
from .._threads import Runner
from .._types import Floats, Indices
from .algebra import EPS, inverse_root, product
from .solver import Problem

# The relative error that the rounding of the kernel may cause.
_TOLERATED = 1e-8
# A shift of this many times that rounding keeps the kernel safely definite.
_DEFINITE = 1e3


class RidgeFit(NamedTuple):
    """One row for each pair of a target and an alpha.

    Losses are in the solver's units, where the null loss is 1/2.
    """

    # In the units of X and y.
    coefs: Floats
    # The duality gap times alpha, or NaN where the method has too few digits.
    gaps: Floats
    explained: Floats
    objectives: Floats


def response_scales(problems: list[Problem]) -> Floats:
    return np.array([problem.data.response_scale for problem in problems])


class RowKernel:
    """Vectors here have a value for each row, and carry the roots of the weights."""

    def __init__(self, problems: list[Problem], runner: Runner) -> None:
        rows = [problem.data.rows for problem in problems if problem.data.rows]
        self.problems, self.matrix, self.columns = problems, rows[0].matrix, problems[0].columns
        self.roots = np.sqrt(rows[0].weights)
        self.responses = np.array([one.y for one in rows]) * self.roots

        ridge, center = self.columns.ridge, self.columns.center
        self.stretch = np.where(ridge > 0, ridge, np.inf) ** -0.5
        self.factor = self.columns.factor * self.stretch
        self.products = _native.kernel(self.matrix, center, self.factor, runner)
        self.products *= self.roots
        self.products *= self.roots[:, None]
        self.rounding = EPS * float(self.products.trace())

        self.free = np.flatnonzero(self.columns.usable & (ridge == 0))
        free = self.roots * _native.predict(
            self.matrix,
            np.eye(len(self.free)),
            runner,
            columns=self.free.view(np.uintp),
            center=center,
            factor=self.columns.factor,
        )
        self.whitening = inverse_root(product(free, free.T, runner), runner)
        self.free_directions = product(self.whitening, free, runner)

    def project(self, vectors: Floats, runner: Runner) -> Floats:
        """Removes the span of the unpenalized columns from each row."""
        if not len(self.free_directions):
            return vectors
        along = product(vectors, self.free_directions.T, runner)
        return vectors - product(along, self.free_directions, runner)

    def projected(self, runner: Runner) -> Floats:
        return self.project(self.project(self.products, runner).T, runner).T

    def is_reliable(self, smallest: Floats) -> np.ndarray[tuple[int, ...], np.dtype[np.bool_]]:
        """Whether systems with these least eigenvalues stand clear of the kernel's rounding."""
        return self.rounding <= _TOLERATED * smallest

    def fit_of(self, targets: Indices, alphas: Floats, dual: Floats, runner: Runner) -> RidgeFit:
        response, scale = self.responses[targets], response_scales(self.problems)[targets, None]
        coefs = _native.correlate(
            self.matrix,
            dual * (self.roots * scale),
            runner,
            center=self.columns.center,
            factor=self.columns.factor,
        )
        coefs *= self.factor * self.stretch
        left = response - product(dual, self.products, runner)
        along = product(product(left, self.free_directions.T, runner), self.whitening, runner)
        coefs[:, self.free] = along * (scale * self.columns.factor[self.free])
        residuals = self.project(left, runner)
        excess = residuals - alphas[:, None] * dual
        # Two dual points give a bound: the residuals, and alpha a, tighter at small alphas.
        at_residuals = np.abs((product(excess, self.products, runner) * excess).sum(axis=1))
        return RidgeFit(
            coefs,
            gaps=np.minimum(at_residuals, alphas * (excess**2).sum(axis=1)) / 2,
            explained=(response**2).sum(axis=1) - (residuals**2).sum(axis=1),
            objectives=(residuals * response).sum(axis=1) / 2,
        )

    def solve(self, targets: Indices, alphas: Floats, runner: Runner) -> RidgeFit | None:
        """A Cholesky factorization for each alpha, or None if that would lose digits."""
        if alphas.min() <= _DEFINITE * self.rounding:
            return None
        matrix = self.projected(runner)
        responses = self.project(self.responses[targets], runner)
        duals = np.empty_like(responses)
        for alpha in set(alphas.tolist()):
            duals[alphas == alpha] = _native.solve_shifted(
                matrix, alpha, responses[alphas == alpha], runner
            )
        # Rounding acts like a change in y of up to rounding |a|, which moves the coefficients b by
        # at most that over root(alpha). Their scale is the root of y'a = |b|^2 + alpha |a|^2.
        scales = np.sqrt(alphas * (responses * duals).sum(axis=1))
        if not (self.rounding * np.linalg.norm(duals, axis=1) <= _TOLERATED * scales).all():
            return None
        return self.fit_of(targets, alphas, self.project(duals, runner), runner)
