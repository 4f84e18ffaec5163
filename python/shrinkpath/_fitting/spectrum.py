"""The decomposition behind ridge paths, made on the smaller side of X.

Columns are rescaled so that the penalty is plain. Along an orthonormal direction u of their span,
with eigenvalue e, ridge then keeps the share e / (e + alpha) of u'y. Unpenalized columns are
projected out first, and their directions have an infinite eigenvalue.
"""

import numpy as np

from .. import _native
from .._threads import Runner
from .._types import Floats
from .solver import Problem, SolverRows

_EPS = float(np.finfo(np.float64).eps)
# Eigenvalues lose the digits by which columns' squares differ; singular values lose half of them.
_UNEVEN = 1e5


def product(left: Floats, right: Floats, runner: Runner) -> Floats:
    """`left @ right`, with the same bits at any thread count."""
    return _native.predict(right.T, left, runner)


def _eigen(matrix: Floats, runner: Runner, size: float | None = None) -> tuple[Floats, Floats]:
    """The decreasing eigenvalues that exceed the rounding of `size`, and their vectors as rows."""
    if not matrix.size:
        return np.empty(0), matrix
    values, vectors = _native.decompose(matrix, True, runner)
    kept = np.flatnonzero(values > _EPS * (16 + len(values) / 4) * max(values[-1], size or 0.0))[
        ::-1
    ]
    return values[kept], vectors[kept]


def _inverse_root(gram: Floats, runner: Runner) -> Floats:
    """Rows of coefficients that make orthonormal combinations of the columns."""
    values, vectors = _eigen(gram, runner)
    return vectors / np.sqrt(values)[:, None]


class Spectrum:
    """`eigenvalues` decrease, and `projections` (targets x directions) holds each u'y."""

    eigenvalues: Floats
    projections: Floats

    def __init__(self, problems: list[Problem]) -> None:
        self.problems = problems
        self.columns = problems[0].columns
        self.ridge = self.columns.ridge
        self.free = np.flatnonzero(self.columns.usable & (self.ridge == 0))

    def shrinkage(self, alphas: Floats) -> Floats:
        """The share kept, as alphas x directions."""
        return 1 / (1 + alphas[:, None] / self.eigenvalues)

    def solve(self, target: int, alphas: Floats, runner: Runner) -> tuple[Floats, Floats]:
        """Coefficients in the solver's units, and each row's duality gap times its alpha.

        The gap is NaN where the decomposition has too few digits.
        """
        raise NotImplementedError


class TallSpectrum(Spectrum):
    """From the Gram matrix. Each row of `loadings` is the coefficients that make one direction."""

    def __init__(self, problems: list[Problem], gram: Floats, runner: Runner) -> None:
        super().__init__(problems)
        self.gram = gram[: len(self.ridge), : len(self.ridge)]
        # Largest columns first, the order in which an SVD best keeps the small ones' digits.
        penalized = np.flatnonzero(self.ridge)
        penalized = penalized[np.argsort(self.ridge[penalized], kind="stable")]
        stretch = self.ridge[penalized] ** -0.5
        whitening = _inverse_root(gram[np.ix_(self.free, self.free)], runner)
        overlap = product(whitening, gram[np.ix_(self.free, penalized)], runner)
        rest = gram[np.ix_(penalized, penalized)]
        if len(overlap):
            rest -= product(overlap.T, overlap, runner)

        if len(stretch) and stretch[0] > _UNEVEN**0.5 * stretch[-1]:
            values, vectors = _eigen(rest, runner, 1.0)
            if len(values):
                root = np.sqrt(values)[:, None] * vectors * stretch
                values, vectors = _native.decompose(root.T, False, runner)
                values, vectors = values[values > 1e-150] ** 2, vectors[values > 1e-150]
        else:
            size = float(stretch.max(initial=0.0)) ** 2
            values, vectors = _eigen(rest * np.outer(stretch, stretch), runner, size)
        vectors *= stretch / np.sqrt(values)[:, None]

        n_free = len(whitening)
        self.eigenvalues = np.concatenate((np.full(n_free, np.inf), values))
        self.loadings = np.zeros((len(self.eigenvalues), len(self.ridge)))
        self.loadings[n_free:, penalized] = vectors
        if n_free:
            self.loadings[:n_free, self.free] = whitening
            shared = product(vectors, overlap.T, runner)
            self.loadings[n_free:, self.free] = -product(shared, whitening, runner)
        linear = np.array([problem.data.linear for problem in problems])
        self.projections = product(linear, self.loadings.T, runner)

    def solve(self, target: int, alphas: Floats, runner: Runner) -> tuple[Floats, Floats]:
        coefs = product(self.shrinkage(alphas) * self.projections[target], self.loadings, runner)
        excess = self.problems[target].data.linear - product(coefs, self.gram, runner)
        excess = (excess - alphas[:, None] * (self.ridge * coefs)) * self.columns.usable
        exact = np.abs(excess).max(axis=1) <= 1e-12 * (1 + np.abs(coefs).sum(axis=1))
        gaps = (excess**2 / np.where(self.ridge > 0, self.ridge, np.inf)).sum(axis=1) / 2
        return coefs, np.where(exact, gaps, np.nan)


class WideSpectrum(Spectrum):
    """From the products of rows. `directions` are rows, and carry the roots of the weights."""

    def __init__(self, problems: list[Problem], rows: SolverRows, runner: Runner) -> None:
        super().__init__(problems)
        self.rows, self.roots = rows, np.sqrt(rows.weights)
        center = self.columns.center
        self.stretch = np.where(self.ridge > 0, self.ridge, np.inf) ** -0.5
        factor = self.columns.factor * self.stretch
        self.kernel = _native.kernel(rows.matrix, center, factor, runner)
        self.kernel *= np.outer(self.roots, self.roots)

        free = _native.predict(
            rows.matrix, np.eye(len(self.free)), runner,
            columns=self.free.view(np.uintp), center=center, factor=self.columns.factor,
        ) * self.roots  # fmt: skip
        self.whitening = _inverse_root(product(free, free.T, runner), runner)
        self.free_directions = product(self.whitening, free, runner)

        sizes = self.stretch[self.ridge > 0] ** 2
        self.size = float(sizes.max(initial=0.0))
        if len(sizes) and self.size > 100 * _UNEVEN * np.median(sizes):
            dense = _native.correlate(
                rows.matrix, np.diag(self.roots), runner, center=center, factor=factor
            )
            values, vectors = _native.decompose(self._project(dense.T, runner).T, False, runner)
            kept = values > _EPS * len(values) * self.size**0.5
            values, vectors = values[kept] ** 2, vectors[kept]
        else:
            rest = self._project(self._project(self.kernel, runner).T, runner)
            values, vectors = _eigen(rest, runner, self.size)
        self.eigenvalues = np.concatenate((np.full(len(self.whitening), np.inf), values))
        self.directions = np.concatenate((self.free_directions, vectors))
        responses = [problem.data.rows.y for problem in problems if problem.data.rows]
        self.responses = np.array(responses) * self.roots
        self.projections = product(self.responses, self.directions.T, runner)

    def _project(self, vectors: Floats, runner: Runner) -> Floats:
        """Removes the span of the unpenalized columns from each row."""
        if not len(self.free_directions):
            return vectors
        along = product(vectors, self.free_directions.T, runner)
        return vectors - product(along, self.free_directions, runner)

    def solve(self, target: int, alphas: Floats, runner: Runner) -> tuple[Floats, Floats]:
        dual = self.projections[target] / (self.eigenvalues + alphas[:, None])
        dual = product(dual, self.directions, runner)
        coefs = _native.correlate(
            self.rows.matrix, dual * self.roots, runner,
            center=self.columns.center, factor=self.columns.factor,
        )  # fmt: skip
        coefs *= self.stretch**2
        left = self.responses[target] - product(dual, self.kernel, runner)
        along = product(left, self.free_directions.T, runner)
        coefs[:, self.free] = product(along, self.whitening, runner)
        excess = self._project(left, runner) - alphas[:, None] * dual
        gaps = np.abs((product(excess, self.kernel, runner) * excess).sum(axis=1)) / 2
        # The gap cannot see the kernel's own rounding, which is relative to its largest eigenvalue.
        finite = self.eigenvalues[np.isfinite(self.eigenvalues)]
        spread = max(self.size, finite.max(initial=0.0)) / (alphas + finite.min(initial=np.inf))
        return coefs, np.where(_EPS * spread <= 1e-8, gaps, np.nan)


def decompose(problems: list[Problem], runner: Runner) -> Spectrum:
    data = problems[0].data
    if data.rows is not None:
        return WideSpectrum(problems, data.rows, runner)
    assert data.gram is not None
    return TallSpectrum(problems, data.gram, runner)
