"""What the tests of moments and of Dask share."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose


def sales(n=300):
    """A frame sorted by shop, so that no stretch of it has every level."""
    rng = np.random.default_rng(0)
    shop = np.sort(rng.integers(6, size=n))
    columns = {
        "price": rng.normal(20, 3, n),
        "shop": np.array(["north", "east", "west", "south", "dock", "mall"])[shop],
        "day": rng.integers(30, size=n),
        "sky": rng.choice(["sun", "rain"], n),
    }
    return pd.DataFrame(columns), shop - 0.5 * columns["price"] + rng.normal(size=n)


def assert_same_path(actual, expected):
    assert actual.feature_names == expected.feature_names
    assert_allclose(actual.alphas, expected.alphas, rtol=1e-9)
    for name in "coefs", "intercepts":
        wanted = getattr(expected, name)
        assert_allclose(getattr(actual, name), wanted, rtol=0, atol=1e-9 * np.abs(wanted).max())


def assert_same_curve(actual, expected):
    assert_same_path(actual.path, expected.path)
    assert_allclose(actual.fold_losses, expected.fold_losses, rtol=1e-9)
    assert_allclose(actual.std_error, expected.std_error, rtol=1e-7)


def die_once(block, marker, block_id=None):
    """Ends the worker process that first reaches block 9."""
    if block_id[0] == 9 and not Path(marker).exists():
        Path(marker).touch()
        os._exit(1)
    return block
