"""Any input gives finite results or a deliberate error: no panic, hang or NaN."""

import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from scipy import sparse

import shrinkpath as sp
from oracle import FAMILIES

DTYPES = ["f8", "f8", "f4", "f2", ">f8", "i1", "u1", "i8", "u8", "?"]
EXTREMES = [0.0, 1.0, -1.0, 0.1, 1e9, 1e-150, 1e150, 5e-324, 1e-300, 1e300, -1.7e308, 1.7e308]
ordinary = st.integers(-3, 3).map(float) | st.floats(-10, 10, width=16)
extreme = ordinary | st.sampled_from(EXTREMES)


@st.composite
def vectors(draw, size, magnitudes=False):
    vector = draw(arrays(float, size, elements=draw(st.sampled_from([ordinary, extreme]))))
    return np.abs(vector) if magnitudes else vector


@st.composite
def matrices(draw, n, p):
    dtype = np.dtype(draw(st.sampled_from(DTYPES)))
    finite = {"allow_nan": False, "allow_infinity": False} if dtype.kind == "f" else None
    X = draw(vectors((n, p)) if dtype == "f8" else arrays(dtype, (n, p), elements=finite))
    stores = [np.array, np.asfortranarray, np.flip]
    if dtype.isnative and dtype != np.float16:
        stores += [sparse.csr_array, sparse.csc_matrix]
    return draw(st.sampled_from(stores))(X)


@st.composite
def problems(draw):
    n, p = draw(st.integers(1, 12)), draw(st.integers(1, 14))
    family = draw(st.sampled_from(FAMILIES))
    y = draw(vectors(n, magnitudes=family == "poisson"))
    optional = {
        "sample_weight": vectors(n, magnitudes=True),
        "offset": vectors(n),
        "standardize": st.booleans(),
        "fit_intercept": st.booleans(),
        "penalty_factor": vectors(p, magnitudes=True),
        "bounds": st.tuples(vectors(p, magnitudes=True).map(np.negative), st.just(np.inf)),
        "l1_ratio": st.sampled_from([0, 1e-300, 0.01, 0.5, 1]),
        "max_nonzero": st.integers(0, 5),
    }
    required = {"alphas": st.integers(1, 6) | vectors(3, magnitudes=True)}
    options = draw(st.fixed_dictionaries(required, optional=optional))
    y = np.arange(n) % 2 == (y > 0) if family == "binomial" else y
    return draw(matrices(n, p)), y, options | {"family": family, "max_iter": 2000}


def attempt(function, *data, **options):
    """The result, or None after a refusal. A panic is a BaseException, and so is not caught."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sp.ConvergenceWarning)
        try:
            return function(*data, **options)
        except ValueError as error:
            if type(error) is not ValueError:  # numpy's LinAlgError, for one
                raise
            return None


def assert_finite(path):
    for values in path.alphas, path.coefs, path.intercepts, path.deviance_explained:
        assert np.isfinite(values).all()
    assert not np.isnan(path.dual_gaps).any()


@settings(max_examples=500)
@given(problems())
def test_paths_are_finite_or_refused(problem):
    X, y, options = problem
    if path := attempt(sp.fit_path, X, y, **options):
        assert_finite(path)
        predictions = attempt(path.predict, X, options.get("offset"))
        assert predictions is None or not np.isnan(predictions).any()


@settings(max_examples=250)
@given(problems(), st.integers(2, 4))
def test_cross_validation_is_finite_or_refused(problem, cv):
    X, y, options = problem
    if result := attempt(sp.cross_validate_path, X, y, cv=cv, **options):
        assert_finite(result.path)
        assert np.isfinite(result.mean_loss[result.alphas == result.alpha_min]).all()


@settings(max_examples=150)
@given(st.data(), st.integers(1, 12), st.integers(1, 14), st.sampled_from(FAMILIES))
def test_ordinary_numbers_are_never_refused(data, n, p, family):
    X = data.draw(arrays(float, (n + 1, p), elements=ordinary))
    y = np.r_[0, 1, data.draw(arrays(int, n - 1, elements=st.integers(0, 1)))]
    l1_ratio = data.draw(st.sampled_from([0, 0.5, 1]))
    path = sp.fit_path(X, y, family=family, l1_ratio=l1_ratio, alphas=10)
    assert_finite(path)
    assert path.converged.all()


@pytest.mark.parametrize("kind", ["csr", "csc", "bsr", "coo", "dia"])
@settings(max_examples=80)
@given(data=st.data())
def test_a_damaged_sparse_matrix_is_refused_or_read_as_it_now_is(kind, data):
    rng = np.random.default_rng(0)
    X = sparse.coo_array(rng.normal(size=(6, 4)) * (rng.random((6, 4)) < 0.6)).asformat(kind)
    names = {"coo": ["row", "col"], "dia": ["offsets"]}.get(kind, ["indices", "indptr"])
    name = data.draw(st.sampled_from([*names, "data"]))
    part = getattr(X, name)
    if name == "data" or data.draw(st.booleans()):
        length = data.draw(st.integers(0, len(part) + 2))
        setattr(X, name, np.resize(part, (length, *part.shape[1:])))
    else:
        value = st.integers(-2, 8) | st.sampled_from([2**31 - 1, -(2**31)])
        part[data.draw(st.integers(0, len(part) - 1))] = data.draw(value)
    y, options = rng.normal(size=6), {"l1_ratio": 0.5, "alphas": [0.1]}
    if path := attempt(sp.fit_path, X, y, **options):
        if kind == "dia":  # A diagonal outside the matrix holds nothing, and overflows in scipy.
            inside = np.abs(X.offsets.astype(int)) < 9
            X = sparse.dia_array((X.data[inside], X.offsets[inside]), shape=X.shape)
        assert_allclose(path.coefs, sp.fit_path(X.toarray(), y, **options).coefs, atol=1e-8)
