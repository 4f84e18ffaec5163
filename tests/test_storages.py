"""One suite over every way of holding the same numbers."""

import pickle
from functools import cache, partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import shrinkpath as sp
from oracle import FAMILIES, Problem, assert_optimal, make_options, make_response
from shrinkpath._input import read_design

SHAPES = {"tall": (60, 8), "wide": (24, 40)}


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def misaligned(X):
    moved = np.zeros(X.nbytes + 1, np.uint8)[1:].view(np.float64).reshape(X.shape)
    moved[:] = X
    return moved


def record_field(X):
    records = np.zeros(X.shape, [("value", "f8"), ("flag", "i4")])
    records["value"] = X
    return records["value"]


def with_long_indices(kind, X):
    matrix = kind(X)
    matrix.indices, matrix.indptr = matrix.indices.astype("i8"), matrix.indptr.astype("i8")
    return matrix


def untidy(kind, X):
    """Every cell stored twice, zeros too, in descending order, and flagged as canonical."""
    lines = X if kind is sparse.csr_array else X.T
    count, length = lines.shape
    values = np.tile(lines[:, ::-1] / 2, 2).ravel()
    indices = np.tile(np.arange(length)[::-1], 2 * count)
    matrix = kind((values, indices, np.arange(count + 1) * 2 * length), shape=X.shape)
    matrix.has_canonical_format = True
    return matrix


def repeated_coordinates(X):
    rows, columns = np.tile(X.nonzero(), 2)[:, ::-1]
    return sparse.coo_array((X[rows, columns] / 2, (rows, columns)), shape=X.shape)


def named(X):
    return {f"c{index}": column for index, column in enumerate(X.T)}


DTYPES = ["f4", "f2", "g", "i1", "u1", "i2", "i4", "i8", "u8", ">f8", ">f4", ">i4", "O"]
FORMATS = ["csc", "csr", "coo", "bsr", "dia", "lil", "dok"]
STORAGES = {
    "C order": np.array,
    "Fortran order": np.asfortranarray,
    "strided": lambda X: X.repeat(2, 0).repeat(3, 1)[::2, ::3],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "read-only": read_only,
    "misaligned": misaligned,
    "record field": record_field,
    "masked": lambda X: np.ma.masked_array(X, False),
    "lists": np.ndarray.tolist,
    **{dtype: partial(np.array, dtype=dtype) for dtype in DTYPES},
    "int8, Fortran order": partial(np.asfortranarray, dtype="i1"),
    **{name: getattr(sparse, f"{name}_array") for name in FORMATS},
    "csr_matrix": sparse.csr_matrix,
    "csc float32": partial(sparse.csc_matrix, dtype="f4"),
    "csr int8": partial(sparse.csr_array, dtype="i1"),
    "csc int64 indices": partial(with_long_indices, sparse.csc_array),
    "csr int64 indices": partial(with_long_indices, sparse.csr_array),
    "csc untidy": partial(untidy, sparse.csc_array),
    "csr untidy": partial(untidy, sparse.csr_array),
    "coo repeated": repeated_coordinates,
    "pandas": lambda X: pd.DataFrame(named(X)),
    "pandas Int16": lambda X: pd.DataFrame(named(X)).astype("Int16"),
    "polars": lambda X: pl.DataFrame(named(X)),
    "pyarrow": lambda X: pa.table(named(X)),
}


@pytest.fixture(params=STORAGES)
def store(request):
    return STORAGES[request.param]


@cache
def counts(shape, family="gaussian"):
    """Small whole numbers, which every type holds exactly, with an empty and a full column."""
    rng = np.random.default_rng(0)
    X = rng.integers(1, 100, SHAPES[shape]) * (rng.random(SHAPES[shape]) < 0.4) * 1.0
    X[:, 5], X[:, 6] = 0, rng.integers(120, 127, len(X))
    return read_only(X), read_only(make_response(X, family, rng, terms=4, noise=1))


def assert_same(actual, expected, tolerance=1e-8):
    assert_allclose(actual.alphas, expected.alphas, rtol=1e-9)
    assert_allclose(actual.coefs, expected.coefs, atol=tolerance * np.abs(expected.coefs).max())


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("family", FAMILIES)
def test_paths_are_optimal_and_predict_alike(store, shape, family):
    X, y = counts(shape, family)
    crossed = make_options(*X.shape) | {"standardize": False, "fit_intercept": shape == "tall"}
    for options in {}, crossed:
        path = sp.fit_path(store(X), y, family=family, alphas=8, eps=0.02, **options)
        assert_optimal(Problem(X, y, family=family, **options), path)
        expected = sp.fit_path(X, y, family=family, alphas=8, eps=0.02, **options)
        assert_same(path, expected, 1e-8 if family == "gaussian" else 1e-3)
        offset = options.get("offset")
        assert_allclose(path.predict(store(X), offset), path.predict(X, offset), 1e-10, 1e-10)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("l1_ratio", [0, 0.5])
def test_ridge_and_cross_validation_agree(store, shape, l1_ratio):
    X, y = counts(shape)
    options = {"l1_ratio": l1_ratio, "alphas": [3, 0.3, 0.03], "cv": 3}
    actual, expected = (sp.cross_validate_path(data, y, **options) for data in (store(X), X))
    assert_same(actual.path, expected.path)
    assert_allclose(actual.fold_losses, expected.fold_losses, rtol=1e-7)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("estimator", ["Ridge", "RidgeCV", "Lasso", "ElasticNetIC"])
def test_estimators_agree(store, shape, estimator):
    X, y = counts(shape)
    actual, expected = (getattr(sp, estimator)().fit(data, y) for data in (store(X), X))
    assert_allclose(actual.predict(store(X)), expected.predict(X), atol=1e-7)


def test_no_call_changes_the_callers_object(store):
    X, y = counts("tall")
    held = store(X)
    # A pandas pickle includes caches that reading fills.
    state = pd.DataFrame.to_json if isinstance(held, pd.DataFrame) else pickle.dumps
    before = state(held)
    sp.fit_path(held, y, l1_ratio=0, alphas=3).predict(held)
    sp.cross_validate_path(held, y, alphas=3, cv=3).select("min").predict(held)
    assert state(held) == before


@pytest.mark.parametrize("store", [np.array, sparse.csr_array, pd.DataFrame, pl.DataFrame])
def test_booleans_are_zeros_and_ones(store):
    X, y = counts("tall")
    assert_same(sp.fit_path(store(X > 30), y), sp.fit_path((X > 30) * 1.0, y))


def test_a_memory_map_is_read_in_place(tmp_path):
    X, y = counts("tall")
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert np.shares_memory(read_design(mapped)[0], mapped)
    assert_array_equal(sp.fit_path(mapped, y).coefs, sp.fit_path(X, y).coefs)


def test_a_row_repeated_by_a_zero_stride():
    X, y = counts("tall")
    path = sp.fit_path(np.broadcast_to(X[0], X.shape), y)
    assert not path.coefs.any()
    assert_allclose(path.intercepts, y.mean())


@pytest.mark.parametrize("dtype", ["f8", "f4", "i1", "u1", "?"])
def test_the_cores_own_types_are_never_copied(dtype):
    X = np.ones((6, 4), dtype)
    for view in X, X.T, X[::-2, 1:]:
        assert np.shares_memory(read_design(view)[0], X)


def test_a_canonical_csc_matrix_is_not_copied():
    X = sparse.csc_array(counts("tall")[0])
    matrix, _ = read_design(X)
    assert np.shares_memory(matrix.values, X.data)
    assert np.shares_memory(matrix.rows, X.indices)


@pytest.mark.parametrize(
    ("low", "high", "dtype"),
    [(-128, 127, "i1"), (0, 255, "u1"), (-1, 128, "f4"), (0, 2**24, "f4"), (-(2**24) - 1, 0, "f8")],
)
def test_long_integers_take_the_smallest_exact_type(low, high, dtype):
    X = np.tile([low, high], (3000, 1))
    matrix, _ = read_design(X)
    assert matrix.dtype == dtype
    assert_array_equal(matrix, X)


@pytest.mark.parametrize(
    "hold",
    [
        list,
        pd.Series,
        pl.Series,
        pa.array,
        lambda vector: pd.Series(vector, dtype="Float64"),
        lambda vector: pd.DataFrame({"value": vector}),
        lambda vector: vector[:, None],
        lambda vector: vector.repeat(2)[::2],
        *(STORAGES[name] for name in ["misaligned", "read-only", "masked", ">f8", "O"]),
    ],
)
def test_y_weights_and_offset_may_be_held_in_any_way(hold):
    X, y = counts("tall")
    weights, offset = (make_options(*X.shape)[name] for name in ("sample_weight", "offset"))
    actual = sp.fit_path(X, hold(y), sample_weight=hold(weights), offset=hold(offset))
    assert_array_equal(actual.coefs, sp.fit_path(X, y, sample_weight=weights, offset=offset).coefs)
