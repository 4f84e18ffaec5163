"""How many threads a call may use, and how to run independent jobs on them."""

import operator
import os
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


class Runner(NamedTuple):
    """Native threads, and a function that long calls poll with the number of alphas solved."""

    threads: int
    report: Callable[[int], object] | None = None


def thread_count(n_jobs: int | None) -> int:
    """`None` is the cores that this process may use; negative counts back from those."""
    if n_jobs is not None:
        try:
            n_jobs = operator.index(n_jobs)
        except TypeError:
            raise TypeError(f"n_jobs must be an integer or None, not {n_jobs!r}") from None
        if n_jobs == 0:
            raise ValueError("n_jobs must not be 0")
        if n_jobs > 0:
            return min(n_jobs, 4096)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cores = cores or 1
    if n_jobs is not None:
        return max(1, cores + 1 + n_jobs)
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return max(1, min(cores, int(limit))) if limit.isdecimal() else cores


class _AbandonedError(Exception):
    """Ends a job whose result nobody is waiting for."""


def run_all(
    work: Callable[[Job, Runner], Outcome],
    jobs: Sequence[Job],
    threads: int,
    done: Callable[[], object] = lambda: None,
) -> list[Outcome]:
    """Each job's outcome, in order. An error or Ctrl-C stops the jobs that are running."""
    outcomes = []
    if threads == 1 or len(jobs) == 1:
        for job in jobs:
            outcomes.append(work(job, Runner(threads)))
            done()
        return outcomes

    from concurrent.futures import ThreadPoolExecutor

    abandoned = threading.Event()

    def poll(_solved: int) -> None:
        if abandoned.is_set():
            raise _AbandonedError

    runner = Runner(max(1, threads // len(jobs)), poll)
    pool = ThreadPoolExecutor(min(threads, len(jobs)))
    try:
        for outcome in pool.map(lambda job: work(job, runner), jobs):
            outcomes.append(outcome)
            done()
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)
    return outcomes
