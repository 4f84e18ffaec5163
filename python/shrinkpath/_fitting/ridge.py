"""Gaussian ridge paths in closed form."""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from .._solutions import Solutions
from .._threads import Runner
from .._types import Floats, Indices
from .kernel import RidgeFit, RowKernel
from .solver import Diagnostics, Limit, Problem, SparseRows, too_many_terms
from .spectrum import Spectrum, WideSpectrum, decompose
from .strategy import largest_decomposition

# A decomposition costs about as much as this many Cholesky factorizations.
_FEW_SOLVES = 8


def decomposition_pays(problems: list[Problem], alphas: Floats, l1_ratio: float) -> bool:
    problem = problems[0]
    if l1_ratio > 0 or problem.options.family != "gaussian":
        return False
    if problem.columns.constraints.is_bounded:
        return False
    if problem.data.rows is None:
        # At alpha 0 it picks the solution of least norm, which is the limit of the path.
        return len(problems) * len(alphas) > _FEW_SOLVES or bool(alphas[-1] == 0)
    matrix = problem.data.rows.matrix
    return bool(matrix.shape[0] <= min(matrix.shape[1], largest_decomposition(matrix)))


class FewSolves:
    """Wide data at a few alphas, decomposed only where Cholesky factors have too few digits."""

    def __init__(self, problems: list[Problem], runner: Runner) -> None:
        self.problems, self.kernel = problems, RowKernel(problems, runner)

    def solve(self, targets: Indices, alphas: Floats, runner: Runner) -> RidgeFit:
        fit = self.kernel.solve(targets, alphas, runner)
        return fit or WideSpectrum(self.kernel, runner).solve(targets, alphas, runner)


def ridge_solver(
    problems: list[Problem], grids: list[Floats], runner: Runner
) -> Spectrum | FewSolves:
    if problems[0].data.rows is None or len(np.unique(np.concatenate(grids))) > _FEW_SOLVES:
        return decompose(problems, runner)
    return FewSolves(problems, runner)


def _compress(coefs: Floats) -> SparseRows:
    columns = np.tile(np.arange(coefs.shape[1]), (len(coefs), 1))
    if coefs.all():
        return np.arange(len(coefs) + 1) * coefs.shape[1], columns.ravel(), coefs.ravel()
    nonzero = coefs != 0
    return np.cumsum([0, *nonzero.sum(axis=1)]), columns[nonzero], coefs[nonzero]


def ridge_paths(
    solver: Spectrum | FewSolves, grids: list[Floats], runner: Runner, limit: Limit
) -> Iterator[Solutions]:
    """Each target's solutions on its grid."""
    sizes, alphas = [len(grid) for grid in grids], np.concatenate(grids)
    with np.errstate(over="ignore", invalid="ignore"):
        fit = solver.solve(np.repeat(np.arange(len(grids)), sizes), alphas, runner)
        # With no dual bound at alpha 0, exactness to rounding stands in.
        gaps = fit.gaps / np.where(alphas > 0, alphas, np.inf) / np.maximum(fit.objectives, 1e-14)
    explained = np.clip(fit.explained, 0.0, 1.0)
    for problem, grid, end in zip(solver.problems, grids, accumulate(sizes), strict=True):
        own = slice(end - len(grid), end)
        yield _certified(problem, grid, fit.coefs[own], gaps[own], explained[own], runner, limit)


def _certified(
    problem: Problem,
    alphas: Floats,
    coefs: Floats,
    gaps: Floats,
    explained: Floats,
    runner: Runner,
    limit: Limit,
) -> Solutions:
    steps = np.ones(len(alphas), dtype=np.int64)

    doubtful = ~(gaps <= min(problem.options.tol, 1e-10))
    if doubtful.any():
        # Descent is not troubled by columns of very different sizes.
        redone = problem.descend(alphas[doubtful], 0.0, runner, Limit(), None)
        coefs[doubtful] = redone.coefs(coefs.shape[1])
        gaps[doubtful], steps[doubtful] = redone.gaps, redone.steps
        explained[doubtful] = redone.explained

    reached, reason = slice(None), None
    if limit.max_nonzero is not None:
        over = np.count_nonzero(coefs, axis=1) > limit.max_nonzero
        if over.any():
            reached, reason = slice(int(over.argmax())), too_many_terms(limit)
    alphas, coefs = alphas[reached], coefs[reached]
    return problem.assemble(
        alphas,
        _compress(coefs),
        lambda per_column: np.einsum("kj,j->k", coefs, per_column),
        Diagnostics(np.zeros(len(alphas)), gaps[reached], steps[reached], explained[reached]),
        reason,
    )
