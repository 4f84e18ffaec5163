"""Changes to a problem that must leave its answer alone, or move it in a known way."""

import copy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

import oracle
import shrinkpath as sp

ALPHAS = [0.5, 0.1, 0.03]
law = settings(max_examples=60)


@st.composite
def problems(draw, families=oracle.FAMILIES, l1_ratios=(1, 0.5, 0), **fixed):
    n, p = draw(st.sampled_from([(60, 5), (30, 25), (24, 60)]))
    seed, family = draw(st.integers(0, 10_000)), draw(st.sampled_from(families))
    X, y = oracle.make_data(n, p, family, seed=seed)
    y[2:6] = 0, 1, 0, 1  # Every training fold has both classes.
    arrays = oracle.make_options(n, p, seed=seed)
    arrays["sample_weight"][:6] = 1
    options = {name: value for name, value in arrays.items() if draw(st.booleans())}
    options["l1_ratio"] = draw(st.sampled_from(l1_ratios))
    options["standardize"] = draw(st.booleans())
    options["fit_intercept"] = draw(st.booleans())
    return X, y, options | {"family": family, "tol": 1e-10} | fixed


def on_rows(rows, X, y, options):
    by_row = {name: options[name][rows] for name in ("sample_weight", "offset") if name in options}
    return X[rows], y[rows], options | by_row


def folds_of(labels):
    return [(np.flatnonzero(labels != k), np.flatnonzero(labels == k)) for k in range(3)]


def assert_same_path(actual, expected):
    assert_allclose(actual.alphas, expected.alphas, rtol=1e-8)
    assert_allclose(actual.coefs, expected.coefs, rtol=1e-5, atol=1e-5)
    assert_allclose(actual.intercepts, expected.intercepts, rtol=1e-5, atol=1e-4)


@law
@given(problems(sample_weight=None), st.integers(0, 100))
def test_integer_weights_equal_repeated_or_dropped_rows(problem, seed):
    X, y, options = problem
    del options["sample_weight"]
    counts = np.random.default_rng(seed).integers(0, 4, len(y))
    counts[:6] = 1
    rows = np.repeat(np.arange(len(y)), counts)
    labels = np.arange(len(y)) % 3
    weighted = sp.cross_validate_path(
        X, y, sample_weight=counts, cv=folds_of(labels), alphas=8, **options
    )
    X, y, options = on_rows(rows, X, y, options)
    repeated = sp.cross_validate_path(X, y, cv=folds_of(labels[rows]), alphas=8, **options)
    assert_same_path(weighted.path, repeated.path)
    assert_allclose(weighted.mean_loss, repeated.mean_loss, rtol=1e-4)
    assert_allclose(weighted.std_error, repeated.std_error, rtol=1e-3)


@law
@given(problems(alphas=ALPHAS), st.sampled_from([1e-9, 1e9]))
def test_only_the_ratios_of_weights_matter(problem, factor):
    X, y, options = problem
    weights = options.pop("sample_weight", np.ones(len(y)))
    assert_same_path(
        sp.fit_path(X, y, sample_weight=factor * weights, **options),
        sp.fit_path(X, y, sample_weight=weights, **options),
    )


@law
@given(problems(alphas=10))
def test_a_path_a_single_fit_and_the_cross_validated_refit_agree(problem):
    X, y, options = problem
    result = sp.cross_validate_path(X, y, cv=folds_of(np.arange(len(y)) % 3), **options)
    assert_same_path(result.path, sp.fit_path(X, y, **options | {"alphas": result.alphas}))
    single = sp.fit_path(X, y, **options | {"alphas": [result.alpha_min]})
    assert_allclose(result.select("min").coef, single.coefs[0], rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("family", oracle.FAMILIES)
def test_screening_changes_nothing(family):
    X, y = oracle.make_data(60, 3000, family, correlation=0.7)
    path = sp.fit_path(X, y, family=family, alphas=40, eps=0.05, tol=1e-10)
    used = path.coefs.any(axis=0)
    few = sp.fit_path(X[:, used], y, family=family, alphas=path.alphas, tol=1e-10)
    assert_allclose(path.coefs[:, used], few.coefs, atol=1e-6)


@law
@given(problems(fit_intercept=True, alphas=8))
def test_shifting_columns_moves_only_the_intercept(problem):
    X, y, options = problem
    shift = np.linspace(-1000, 1000, X.shape[1])
    plain, moved = sp.fit_path(X, y, **options), sp.fit_path(X + shift, y, **options)
    assert_allclose(moved.alphas, plain.alphas, rtol=1e-8)
    assert_allclose(moved.coefs, plain.coefs, atol=1e-5)
    assert_allclose(moved.intercepts + moved.coefs @ shift, plain.intercepts, atol=1e-4)


@law
@given(problems(["gaussian"], fit_intercept=True, alphas=8))
def test_shifting_y_moves_only_the_intercept(problem):
    X, y, options = problem
    plain, moved = sp.fit_path(X, y, **options), sp.fit_path(X, y + 1e5, **options)
    assert_allclose(moved.coefs, plain.coefs, atol=1e-7)
    assert_allclose(moved.intercepts - 1e5, plain.intercepts, atol=1e-6)


@law
@given(problems(standardize=True, alphas=8))
def test_rescaling_a_column_rescales_only_its_coefficient(problem):
    X, y, options = problem
    units = np.geomspace(1e-8, 1e8, X.shape[1])
    plain = sp.fit_path(X, y, **options)
    if "bounds" in options:
        options["bounds"] = tuple(side / units for side in options["bounds"])
    scaled = sp.fit_path(X * units, y, **options)
    assert_allclose(scaled.alphas, plain.alphas, rtol=1e-8)
    assert_allclose(scaled.coefs * units, plain.coefs, atol=1e-5)
    assert_allclose(scaled.intercepts, plain.intercepts, atol=1e-4)


@law
@given(problems(["gaussian"], alphas=8))
def test_a_gaussian_offset_is_subtracted_from_y(problem):
    X, y, options = problem
    offset = options.pop("offset", np.arange(len(y)) / 10)
    assert_same_path(
        sp.fit_path(X, y, offset=offset, **options), sp.fit_path(X, y - offset, **options)
    )


@law
@given(problems(alphas=ALPHAS))
def test_the_order_of_rows_does_not_matter(problem):
    X, y, options = on_rows(np.random.default_rng(0).permutation(len(problem[1])), *problem)
    assert_same_path(sp.fit_path(X, y, **options), sp.fit_path(*problem[:2], **problem[2]))


@settings(max_examples=150)
@given(problems(l1_ratios=(1, 0.5, 0.01)), st.booleans())
def test_the_first_alpha_is_where_the_first_penalized_term_enters(problem, with_unpenalized):
    X, y, options = problem
    factors = options.setdefault("penalty_factor", np.ones(X.shape[1]))
    factors[-1] = 0 if with_unpenalized else 1
    path = sp.fit_path(X, y, alphas=3, **options)
    assert not path.coefs[0, factors > 0].any()
    below = sp.fit_path(X, y, alphas=path.alphas[0] * np.array([1 - 1e-3, 1e-6]), **options)
    # Bounds can shut every term out at every alpha.
    assert below.coefs[0, factors > 0].any() == below.coefs[1, factors > 0].any()


@law
@given(problems(alphas=np.array([0.03, 0.5, 0.1])), st.sampled_from("CF"))
def test_no_call_changes_the_callers_arrays(problem, order):
    X, y, options = problem
    X, folds = np.array(X, order=order), folds_of(np.arange(len(y)) % 3)
    before = copy.deepcopy((X, y, options, folds))
    path = sp.fit_path(X, y, **options)
    path.predict(X, offset=options.get("offset"))
    sp.cross_validate_path(X, y, cv=folds, **options)
    assert_equal((X, y, options, folds), before)
    assert_array_equal(path.alphas, ALPHAS)
