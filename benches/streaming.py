"""Cross-validation over generated Dask rows, beside one bare pass that computes X'X.

    python benches/streaming.py 50_000_000

Both passes generate the same blocks on the threaded scheduler, with one thread for each task.
"""

import argparse
import resource
import sys
import time

import dask
import dask.array as da
import numpy as np
from threadpoolctl import threadpool_limits

import shrinkpath as sp

TRUE_TERMS = 10


def generate(n_rows, n_columns, block_rows):
    rng = da.random.default_rng(0)
    X = rng.standard_normal((n_rows, n_columns), chunks=(block_rows, n_columns))
    noise = rng.standard_normal(n_rows, chunks=block_rows)
    return X, X[:, :TRUE_TERMS].sum(axis=1) + noise


def bare_pass(X):
    """Each block's symmetric product and their sum, which does less work than `X.T @ X`."""
    width = X.shape[1]
    products = X.map_blocks(
        lambda block: (block.T @ block)[None], new_axis=2, chunks=(1, width, width), dtype=float
    )
    return products.sum(axis=0).compute()


def timed(work):
    start = time.perf_counter()
    outcome = work()
    return time.perf_counter() - start, outcome


def peak_bytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rows", type=int)
    parser.add_argument("--columns", type=int, default=100)
    parser.add_argument("--block-rows", type=int, default=100_000)
    parser.add_argument("--threads", type=int, help="Dask's threads; by default, one for each core")
    arguments = parser.parse_args()

    X, y = generate(arguments.rows, arguments.columns, arguments.block_rows)
    with dask.config.set(scheduler="threads", num_workers=arguments.threads), threadpool_limits(1):
        # Imports and first-call costs belong to neither side.
        warm_up = generate(1000, arguments.columns, 500)
        sp.cross_validate_path(*warm_up)
        bare_pass(warm_up[0])
        seconds, result = timed(lambda: sp.cross_validate_path(X, y, cv=10, alphas=100))
        peak = peak_bytes()
        bare_seconds, _ = timed(lambda: bare_pass(X))

    error = np.abs(result.select("min").coef - (np.arange(X.shape[1]) < TRUE_TERMS)).max()
    print(f"{X.shape[0]:,} x {X.shape[1]} ({X.nbytes / 1e9:.1f} GB) in {X.numblocks[0]} blocks")
    print(f"cross-validation  {seconds:.2f} s, {seconds / X.shape[0] * 1e9:.0f} ns a row")
    print(f"bare X'X pass     {bare_seconds:.2f} s")
    print(f"ratio             {seconds / bare_seconds:.2f}")
    print(f"peak memory       {peak / 1e9:.2f} GB")
    print(f"{len(result.alphas)} alphas; the largest coefficient error is {error:.1e}")


if __name__ == "__main__":
    main()
