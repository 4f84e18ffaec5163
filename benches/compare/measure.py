"""Runs each solver in a process of its own, and finds the peers' times at matched accuracy."""

import hashlib
import os
import pickle
import select
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..suite import data
from .problem import Problem, write_problem
from .workloads import Workload

HERE = Path(__file__).parent
ACCURACY = 1e-6
# A fit is repeated until it has run for this long, and its least time counts.
REPEAT_SECONDS = 1.5
DEFAULT_TOL = {"shrinkpath": 1e-4, "glmnet": 1e-7, "scikit-learn": 1e-4}
# The powers of ten that are tried, loosest first.
TOL_DIGITS = {"glmnet": range(6, 18), "scikit-learn": range(2, 13)}
PEERS = list(TOL_DIGITS)


@dataclass(frozen=True)
class Timing:
    """Without `objectives` the run was stopped, and `seconds` is a lower bound."""

    seconds: float
    objectives: np.ndarray | None = None

    @property
    def stopped(self):
        return self.objectives is None

    def error(self, best):
        """The objective's relative excess over the best one, at the worst alpha."""
        return np.inf if self.stopped else max(float((self.objectives / best).max()) - 1, 0.0)


@dataclass(frozen=True)
class Peer:
    version: str
    default: Timing
    matched: Timing


@dataclass(frozen=True)
class Result:
    name: str
    work: Workload
    ours: Timing
    peers: dict[str, Peer]
    best: np.ndarray

    def fastest(self, kind):
        """The quickest peer's timing of one kind: "matched" or "default"."""
        timings = [getattr(peer, kind) for peer in self.peers.values()]
        return min(timings, key=lambda timing: timing.seconds)

    def speedup(self, kind):
        return self.fastest(kind).seconds / self.ours.seconds


class Worker:
    """Talks to worker.py or glmnet.R."""

    def __init__(self, process, problem, limit):
        self.process, self.problem, self.limit = process, problem, limit
        self.version = self._answer()

    def _answer(self):
        if line := self.process.stdout.readline().strip():
            return line
        raise RuntimeError(f"{self.process.args} failed")

    def time(self, task, tol):
        """After a run that was stopped, the worker is spent."""
        print(task, tol, file=self.process.stdin, flush=True)
        # The margin covers earlier repeats and saving the solution, so that the bound holds.
        if not select.select([self.process.stdout], [], [], 1.1 * self.limit + REPEAT_SECONDS)[0]:
            return Timing(self.limit)
        return Timing(float(self._answer()), self.problem.objectives())


@contextmanager
def _started(solver, problem, rscript, limit):
    shared = [problem.folder, REPEAT_SECONDS]
    command = [sys.executable, "-m", f"{__package__}.worker", solver, *shared]
    if solver == "glmnet":
        command = [rscript, HERE / "glmnet.R", *shared, problem.work.family, problem.work.l1_ratio]
    # Dropping OPENBLAS_* lets the peers' BLAS pick its best kernels and obey OMP_NUM_THREADS.
    env = {key: value for key, value in os.environ.items() if not key.startswith("OPENBLAS_")}
    env.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    with subprocess.Popen(
        list(map(str, command)), cwd=HERE.parents[1], env=env, **pipes
    ) as process:
        try:
            yield Worker(process, problem, limit)
        finally:
            process.kill()


def _lowest(*timings):
    return np.min([timing.objectives for timing in timings if not timing.stopped], axis=0)


def _survey(name, worker, reference):
    """Tightens a peer's tolerance until it is accurate, and has passed its default."""
    default = matched = None
    for digits in TOL_DIGITS[name]:
        tol = float(f"1e-{digits}")
        timing = worker.time("path", tol)
        if default is None and (timing.stopped or tol == DEFAULT_TOL[name]):
            default = tol, timing
        if matched is None and (timing.stopped or timing.error(reference.objectives) <= ACCURACY):
            matched = tol, timing
        if default and matched:
            break
    # A peer that never gets there would take at least as long as its last attempt.
    matched = matched or (tol, Timing(timing.seconds))
    timings = dict([default, matched])
    if worker.problem.work.task == "cv":
        timings = _cross_validated(worker, timings)
    return Peer(worker.version, timings[default[0]], timings[matched[0]])


def _cross_validated(worker, paths):
    """The time of cross-validating at each tolerance, with the accuracy of the path."""
    timings = dict.fromkeys(paths, Timing(worker.limit))
    if any(path.stopped for path in paths.values()):
        return {tol: Timing(path.seconds) for tol, path in paths.items()}
    for tol in sorted(paths, reverse=True):
        timing = worker.time("cv", tol)
        if timing.stopped:
            break
        timings[tol] = Timing(timing.seconds, paths[tol].objectives)
    return timings


def load_problem(name, work, cache):
    """The workload's numbers, made anew whenever it or the generator changes."""
    recipe = repr(work).encode() + Path(data.__file__).read_bytes()
    folder = cache.resolve() / f"{name}-{hashlib.sha256(recipe).hexdigest()[:8]}"
    if not (folder / "workload.pickle").exists():
        write_problem(work, folder)
    return Problem(folder)


def measure(name, work, *, cache, rscript, limit, fresh):
    """Times shrinkpath, and any peer whose times are not in the cache."""
    problem = load_problem(name, work, cache)

    def cached(key, compute):
        file = problem.folder / f"{key}.pickle"
        if fresh or not file.exists():
            file.write_bytes(pickle.dumps(compute()))
        return pickle.loads(file.read_bytes())

    def time_ours(task, tol):
        with _started("shrinkpath", problem, rscript, limit=120) as worker:
            timing = worker.time(task, tol)
        if timing.stopped:
            raise RuntimeError(f"shrinkpath took over {timing.seconds} s on {name} at tol={tol}")
        return timing

    def survey(peer):
        with _started(peer, problem, rscript, limit) as worker:
            return _survey(peer, worker, reference)

    ours = time_ours(work.task, DEFAULT_TOL["shrinkpath"])
    reference = cached("reference", lambda: time_ours("path", ACCURACY / 100))
    # scikit-learn has no Poisson model with an L1 penalty.
    able = ["glmnet"] if work.family == "poisson" else PEERS
    peers = {peer: cached(peer, lambda peer=peer: survey(peer)) for peer in able}
    theirs = [timing for peer in peers.values() for timing in (peer.default, peer.matched)]
    return Result(name, work, ours, peers, _lowest(ours, reference, *theirs))
