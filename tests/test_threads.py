"""Threads, processes, signals and vector instructions never change or lose an answer."""

import os
import pathlib
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import oracle
import shrinkpath as sp
from shrinkpath import _native

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and POSIX signals")

# Small work runs on one thread whatever is asked for, so these are large.
PROBLEMS = {
    "tall": lambda: (*oracle.make_data(40_000, 80), {}),
    "square": lambda: (*oracle.make_data(900, 700), {"eps": 0.01}),
    "wide": lambda: (*oracle.make_data(150, 20_000), {"l1_ratio": 0.5, "eps": 0.05}),
    "tall ridge": lambda: (*oracle.make_data(8000, 300), {"l1_ratio": 0}),
    "wide ridge": lambda: (*oracle.make_data(250, 10_000), {"l1_ratio": 0}),
    "sparse": lambda: (*oracle.make_sparse_data(20_000, 20_000, density=0.003), {"eps": 0.2}),
    "tall sparse": lambda: (*oracle.make_sparse_data(100_000, 3000, density=0.001), {}),
    "logistic": lambda: (*oracle.make_data(40_000, 60, "binomial"), {"family": "binomial"}),
    "poisson": lambda: (*oracle.make_data(150, 15_000, "poisson"), {"family": "poisson"}),
}


def bits(path):
    arrays = path.alphas, path.coefs, path.intercepts, path.dual_gaps, path.n_iter
    return [array.tobytes() for array in arrays]


def start_python(script, **environment):
    return subprocess.Popen(
        [sys.executable, "-c", "import oracle, shrinkpath as sp\n" + script],
        cwd=pathlib.Path(__file__).parent,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        text=True,
    )


def output_of(process):
    with process:
        try:
            output, _ = process.communicate(timeout=120)
        finally:
            process.kill()
    assert process.returncode == 0
    return output.strip()


@pytest.mark.parametrize("name", PROBLEMS)
def test_paths_and_curves_have_the_same_bits_at_any_thread_count(name):
    X, y, options = PROBLEMS[name]()
    options["sample_weight"] = oracle.make_options(*X.shape)["sample_weight"]

    def run(n_jobs):
        path = sp.fit_path(X, y, alphas=12, n_jobs=n_jobs, **options)
        result = sp.cross_validate_path(X, y, alphas=path.alphas[:6], cv=3, n_jobs=n_jobs, **shared)
        return [*bits(path), *bits(result.path), result.fold_losses.tobytes()]

    shared = {key: value for key, value in options.items() if key != "eps"}
    alone = run(1)
    for n_jobs in (2, 7):
        assert [a == b for a, b in zip(run(n_jobs), alone, strict=True)] == [True] * len(alone)


def test_fits_from_several_python_threads_have_the_same_bits():
    X, y, _ = PROBLEMS["tall"]()

    def run(l1_ratio):
        return bits(sp.fit_path(X, y, l1_ratio=l1_ratio, n_jobs=2))

    ratios = [1, 0.5, 0] * 2
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, ratios)) == [run(ratio) for ratio in ratios]


@posix_only
def test_a_child_forked_after_a_threaded_fit_gets_the_same_bits():
    script = """
import os, signal
X, y = oracle.make_data(40_000, 80)
def run():
    result = sp.cross_validate_path(X, y, cv=3, n_jobs=3)
    return result.fold_losses.tobytes(), sp.fit_path(X, y, n_jobs=3).coefs.tobytes()
before = run()
if os.fork() == 0:
    signal.alarm(60)
    os._exit(0 if run() == before else 1)
print(os.wait()[1])
"""
    assert output_of(start_python(script)) == "0"


@posix_only
@pytest.mark.parametrize("function", ["fit_path", "cross_validate_path"])
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_interrupts_a_long_call(function, n_jobs):
    # Left alone, the call would run for far longer than the test waits.
    script = f"""
import os, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
X, y = oracle.make_sparse_data(30_000, 3000, "binomial", density=0.01, terms=3000)
threading.Timer(0.5, os.kill, (os.getpid(), {signal.SIGINT.value})).start()
try:
    sp.{function}(X, y, family="binomial", alphas=20_000, tol=1e-12, n_jobs={n_jobs})
except KeyboardInterrupt:
    print("interrupted", sp.fit_path(X[:100, :5], y[:100], alphas=[0.1]).converged.all())
"""
    assert output_of(start_python(script)) == "interrupted True"


@pytest.mark.parametrize("kernels", ["baseline", "avx2"])
def test_each_kernel_set_solves_every_kind_of_problem(kernels):
    if kernels == "avx2" and _native.kernel_set() not in ("avx2", "avx512"):
        pytest.skip("this processor has no AVX2")
    script = """
import numpy as np
from scipy import sparse
for family in oracle.FAMILIES:
    for shape in [(3001, 37), (67, 4003)]:
        X, y = oracle.make_data(*shape, family, density=0.5)
        for stored in [X, np.asfortranarray(X, np.float32), X.astype(np.int8), sparse.csc_array(X)]:
            for l1_ratio in [1, 0]:
                options = {"family": family, "l1_ratio": l1_ratio}
                path = sp.fit_path(stored, y, alphas=5, eps=0.05, **options)
                oracle.assert_certified(oracle.Problem(stored, y, **options), path)
print(sp._native.kernel_set())
"""
    assert output_of(start_python(script, SHRINKPATH_KERNELS=kernels)) == kernels
