"""The decomposition behind ridge paths, made on the smaller side of X.

Columns are rescaled so that the penalty is plain. Along an orthonormal direction u of their span,
with eigenvalue e, ridge then keeps the share e / (e + alpha) of u'y. Unpenalized columns are
projected out first, and their directions have an infinite eigenvalue.
"""

from abc import ABC, abstractmethod

import numpy as np

from .. import _native
from .._threads import Runner
from .._types import Floats, Indices, Matrix
from .algebra import EPS, eigen, inverse_root, product
from .kernel import RidgeFit, RowKernel, response_scales
from .solver import Problem

# Eigenvalues lose the digits by which columns' squares differ; singular values lose half of them.
_UNEVEN = 1e5


class Spectrum(ABC):
    """`eigenvalues` decrease, and `projections` (targets x directions) holds each u'y."""

    problems: list[Problem]
    eigenvalues: Floats
    projections: Floats

    def shrinkage(self, alphas: Floats) -> Floats:
        """The share kept, as alphas x directions."""
        return 1 / (1 + alphas[:, None] / self.eigenvalues)

    def singular_values(self) -> tuple[Floats, int]:
        """Of the weighted penalized columns, on the classical scale; and the unpenalized rank."""
        finite = self.eigenvalues[np.isfinite(self.eigenvalues)]
        return np.sqrt(finite * self.problems[0].weight), len(self.eigenvalues) - len(finite)

    @abstractmethod
    def solve(self, targets: Indices, alphas: Floats, runner: Runner) -> RidgeFit: ...

    @abstractmethod
    def directions_on(self, matrix: Matrix, rows: Indices, runner: Runner) -> Floats:
        """The directions' values on rows of positive weight, without the roots of the weights."""


class TallSpectrum(Spectrum):
    """From the Gram matrix. Each row of `loadings` is the coefficients that make one direction."""

    def __init__(self, problems: list[Problem], gram: Floats, runner: Runner) -> None:
        self.problems, self.columns = problems, problems[0].columns
        self.ridge = self.columns.ridge
        free = np.flatnonzero(self.columns.usable & (self.ridge == 0))
        self.gram = gram[: len(self.ridge), : len(self.ridge)]
        # Largest columns first, the order in which an SVD best keeps the small ones' digits.
        penalized = np.flatnonzero(self.ridge)
        penalized = penalized[np.argsort(self.ridge[penalized], kind="stable")]
        stretch = self.ridge[penalized] ** -0.5
        whitening = inverse_root(gram[np.ix_(free, free)], runner)
        overlap = product(whitening, gram[np.ix_(free, penalized)], runner)
        rest = gram[np.ix_(penalized, penalized)]
        if len(overlap):
            rest -= product(overlap.T, overlap, runner)

        if len(stretch) and stretch[0] > _UNEVEN**0.5 * stretch[-1]:
            values, vectors = eigen(rest, runner, 1.0)
            if len(values):
                root = np.sqrt(values)[:, None] * vectors * stretch
                values, vectors = _native.decompose(root.T, False, runner)
                values, vectors = values[values > 1e-150] ** 2, vectors[values > 1e-150]
        else:
            size = float(stretch.max(initial=0.0)) ** 2
            values, vectors = eigen(rest * np.outer(stretch, stretch), runner, size)
        vectors *= stretch / np.sqrt(values)[:, None]

        n_free = len(whitening)
        self.eigenvalues = np.concatenate((np.full(n_free, np.inf), values))
        self.loadings = np.zeros((len(self.eigenvalues), len(self.ridge)))
        self.loadings[n_free:, penalized] = vectors
        if n_free:
            self.loadings[:n_free, free] = whitening
            shared = product(vectors, overlap.T, runner)
            self.loadings[n_free:, free] = -product(shared, whitening, runner)
        self.linear = np.array([problem.data.linear for problem in problems])
        self.projections = product(self.linear, self.loadings.T, runner)

    def solve(self, targets: Indices, alphas: Floats, runner: Runner) -> RidgeFit:
        projection = self.projections[targets]
        kept = self.shrinkage(alphas)
        coefs = product(kept * projection, self.loadings, runner)
        excess = self.linear[targets] - product(coefs, self.gram, runner)
        excess = (excess - alphas[:, None] * (self.ridge * coefs)) * self.columns.usable
        exact = np.abs(excess).max(axis=1) <= 1e-12 * (1 + np.abs(coefs).sum(axis=1))
        gaps = (excess**2 / np.where(self.ridge > 0, self.ridge, np.inf)).sum(axis=1) / 2
        return RidgeFit(
            coefs * response_scales(self.problems)[targets, None] * self.columns.factor,
            gaps=np.where(exact, gaps, np.nan),
            explained=(kept * (2 - kept) * projection**2).sum(axis=1),
            objectives=(1 - (kept * projection**2).sum(axis=1)) / 2,
        )

    def directions_on(self, matrix: Matrix, rows: Indices, runner: Runner) -> Floats:
        center, factor = self.columns.center, self.columns.factor
        return _native.predict(
            matrix, self.loadings, runner, rows=rows.view(np.uintp), center=center, factor=factor
        )


class WideSpectrum(Spectrum):
    """From the products of rows. `directions` are rows, and carry the roots of the weights."""

    def __init__(self, kernel: RowKernel, runner: Runner) -> None:
        self.problems, self.kernel = kernel.problems, kernel
        sizes = kernel.stretch[kernel.stretch > 0] ** 2
        largest = float(sizes.max(initial=0.0))
        if len(sizes) and largest > 100 * _UNEVEN * np.median(sizes):
            center = kernel.columns.center
            dense = _native.correlate(
                kernel.matrix, np.diag(kernel.roots), runner, center=center, factor=kernel.factor
            )
            values, vectors = _native.decompose(kernel.project(dense.T, runner).T, False, runner)
            kept = values > EPS * len(values) * largest**0.5
            values, vectors = values[kept] ** 2, vectors[kept]
        else:
            values, vectors = eigen(kernel.projected(runner), runner, largest)
        self.eigenvalues = np.concatenate((np.full(len(kernel.whitening), np.inf), values))
        self.directions = np.concatenate((kernel.free_directions, vectors))
        self.projections = product(kernel.responses, self.directions.T, runner)

    def solve(self, targets: Indices, alphas: Floats, runner: Runner) -> RidgeFit:
        dual = self.projections[targets] / (self.eigenvalues + alphas[:, None])
        fit = self.kernel.fit_of(targets, alphas, product(dual, self.directions, runner), runner)
        fit.gaps[~self.kernel.is_reliable(alphas + self.eigenvalues.min(initial=np.inf))] = np.nan
        return fit

    def directions_on(self, matrix: Matrix, rows: Indices, runner: Runner) -> Floats:
        return self.directions[:, rows] / self.kernel.roots[rows]


def decompose(problems: list[Problem], runner: Runner) -> Spectrum:
    gram = problems[0].data.gram
    if gram is None:
        return WideSpectrum(RowKernel(problems, runner), runner)
    return TallSpectrum(problems, gram, runner)
