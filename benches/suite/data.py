"""Seeded synthetic data, for the asv suite and the comparison with peers."""

import numpy as np
from scipy.sparse import csc_array


def make_data(n, p, *, terms=10, shared=0.0, lagged=0.0, density=None, family="gaussian"):
    """X, and a y that depends on `terms` of its columns. A Gaussian y has variance 1.

    Dense X is row-major, in mixed units. `shared` is the correlation of any two of its columns,
    and `lagged` that of neighbours. With `density`, X is sparse (CSC) instead.
    """
    rng = np.random.default_rng([n, p])
    X = _sparse(rng, n, p, density) if density else _dense(rng, n, p, shared, lagged)
    coef = np.zeros(p)
    chosen = rng.permutation(p)[:terms]
    coef[chosen] = rng.uniform(0.3, 1, len(chosen)) * rng.choice([-1, 1], len(chosen))
    eta = X @ coef
    eta = (eta - eta.mean()) / eta.std()
    if not density:
        X *= 10 ** rng.uniform(-1, 1, p)
        X += rng.uniform(-3, 3, p)
    if family == "binomial":
        return X, (1.5 * eta + rng.logistic(size=n) > 0.5).astype(float)
    if family == "poisson":
        return X, rng.poisson(np.exp(0.5 + 0.5 * eta.clip(-6, 6))).astype(float)
    y = eta + rng.normal(scale=0.5, size=n)
    return X, y / y.std()


def _dense(rng, n, p, shared, lagged):
    X = rng.standard_normal((n, p))
    if lagged:
        X[:, 1:] *= np.sqrt(1 - lagged**2)
        for j in range(1, p):
            X[:, j] += lagged * X[:, j - 1]
    if shared:
        X *= np.sqrt(1 - shared)
        X += np.sqrt(shared) * rng.standard_normal((n, 1))
    return X


def _sparse(rng, n, p, density):
    # Columns differ in how full they are, and none is empty.
    fullness = rng.lognormal(-0.5, 1, p)
    counts = 1 + rng.poisson(max(n * density - 1, 0) * fullness)
    columns = np.repeat(np.arange(p, dtype=np.int32), counts)
    rows = rng.integers(n, size=len(columns), dtype=np.int32)
    return csc_array((rng.uniform(0.5, 2, len(rows)), (rows, columns)), shape=(n, p))
