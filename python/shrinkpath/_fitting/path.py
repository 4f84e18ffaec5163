"""Fitting a path for each target."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._input import Dataset
from .._results import Path, Setting
from .._solutions import Solutions
from .._threads import Runner
from .._types import Floats, SparseColumns
from .columns import read_constraints
from .convergence import missed_gaps, warn_of
from .grid import alphas_for
from .moment_data import MomentData
from .options import Options
from .problems import from_moments, from_rows
from .progress import Progress
from .ridge import decomposition_pays, ridge_paths, ridge_solver
from .solver import Limit, Problem
from .strategy import PILOT_STRIDE, uses_moments, uses_pilot


def set_up(data: Dataset | MomentData, options: Options, runner: Runner) -> list[Problem]:
    """A problem for each target. They share the passes over X."""
    constraints = read_constraints(data.schema, options)
    if isinstance(data, MomentData):
        return from_moments(data, constraints, options)
    if uses_moments(data, options):
        return from_moments(MomentData.from_dataset(data, runner), constraints, options)
    return from_rows(data, data.weights, constraints, options, runner)


def solve(
    problems: list[Problem],
    grids: list[Floats],
    l1_ratio: float,
    runner: Runner,
    limit: Limit,
    starts: Floats | None = None,
) -> Iterator[Solutions]:
    """Each target's solutions on its grid, from its row of `starts` if there are any."""
    if decomposition_pays(problems, grids[0], l1_ratio):
        yield from ridge_paths(ridge_solver(problems, grids, runner), grids, runner, limit)
        return
    for target, (problem, alphas) in enumerate(zip(problems, grids, strict=True)):
        start = None if starts is None else starts[target].copy()
        yield problem.descend(alphas, l1_ratio, runner, limit, start)


def limit_of(options: Options) -> Limit:
    return Limit(options.max_nonzero, options.is_automatic and options.family != "gaussian")


def to_path(
    data: Dataset | MomentData, problem: Problem, l1_ratio: float, solutions: Solutions
) -> Path:
    options, columns = problem.options, problem.columns
    if not len(solutions.alphas):
        raise ValueError(
            f"even the largest alpha gives more than max_nonzero={options.max_nonzero} terms"
        )
    setting = Setting(
        schema=data.schema,
        family=options.family,
        classes=None if isinstance(data, MomentData) else data.classes,
        needs_offset=data.has_offset if isinstance(data, MomentData) else data.offset is not None,
        unknown_levels=options.unknown_levels,
        l1_ratio=l1_ratio,
        fit_intercept=options.fit_intercept,
        standardize=options.standardize,
        center=columns.center,
        scale=columns.scale,
        penalty_factor=columns.constraints.strength,
        lower=columns.constraints.lower,
        upper=columns.constraints.upper,
        tol=options.tol,
    )
    return Path(setting, solutions)


def grid_of(problem: Problem, l1_ratio: float, runner: Runner, classical: bool) -> Floats:
    """Given `classical` alphas penalize the sum of the squared errors, not their mean."""
    alphas = alphas_for(problem, l1_ratio, runner)
    return alphas / problem.weight if classical and not problem.options.is_automatic else alphas


def _pilot(
    data: Dataset, problems: list[Problem], grids: list[Floats], runner: Runner
) -> Floats | None:
    """Coefficients fitted to a sample of the rows, whose support foretells the working set."""
    assert not isinstance(data.matrix, SparseColumns)
    sample = slice(None, None, PILOT_STRIDE)
    weights, offset = (None if v is None else v[sample].copy() for v in (data.weights, data.offset))
    few = replace(
        data, matrix=data.matrix[sample], y=data.y[:, sample], weights=weights, offset=offset
    )
    moments = MomentData.from_dataset(few, runner)
    if not moments.count:
        return None
    options = problems[0].options
    pilots = from_moments(moments, problems[0].columns.constraints, options)
    # A weaker penalty lets in the terms that the sample happens to understate.
    fits = solve(pilots, [alphas[-1:] / 2 for alphas in grids], options.l1_ratio, runner, Limit())
    return np.array([fit.coef(0, data.schema.n_features) for fit in fits])


def fit_paths(
    data: Dataset | MomentData,
    options: Options,
    *,
    starts: Floats | None = None,
    classical: bool = False,
) -> list[Path]:
    """A path for each target. `starts` (targets x features) are coefficients to start from."""
    l1_ratio = options.l1_ratio
    n_targets = len(data.y) if isinstance(data, Dataset) else data.n_targets
    solved = []
    with Progress(options.progress, n_targets * options.n_alphas, "alpha") as progress:
        runner = Runner(options.threads, progress.show)
        problems = set_up(data, options, runner)
        grids = [grid_of(problem, l1_ratio, runner, classical) for problem in problems]
        if starts is None and isinstance(data, Dataset) and uses_pilot(data, options):
            starts = _pilot(data, problems, grids, runner)
        for solutions in solve(problems, grids, l1_ratio, runner, limit_of(options), starts):
            solved.append(solutions)
            progress.finish(options.n_alphas)
    warn_of(missed_gaps(solved), options)
    pairs = zip(problems, solved, strict=True)
    return [to_path(data, problem, l1_ratio, solutions) for problem, solutions in pairs]
