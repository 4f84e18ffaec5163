"""Every path meets the optimality conditions, and its reported gaps can be trusted."""

import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import oracle
import shrinkpath as sp

STORAGES = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "float32": lambda X: X.astype(np.float32),
    "csc": sparse.csc_array,
    "csr": sparse.csr_matrix,
}
SHAPES = [(12, 1), (12, 4), (40, 8), (200, 12), (30, 29), (30, 31), (15, 60), (40, 150)]


@st.composite
def problems(draw, family):
    """The arguments of `fit_path` that define an objective."""
    n, p = draw(st.sampled_from(SHAPES))
    seed = draw(st.integers(0, 10_000))
    correlation = draw(st.sampled_from([0, 0.5, 0.95]))
    density = draw(st.sampled_from([1, 0.3]))
    X, y = oracle.make_data(n, p, family, seed=seed, correlation=correlation, density=density)
    arrays = oracle.make_options(n, p, seed=seed)
    options = {name: value for name, value in arrays.items() if draw(st.booleans())}
    if "penalty_factor" in options and p > 2:
        options["penalty_factor"][-1] = draw(st.sampled_from([1, np.inf]))
        # On few rows an unpenalized column can separate the classes, leaving no optimum.
        if family == "gaussian" or n >= 30:
            options["penalty_factor"][-2] = draw(st.sampled_from([1, 0]))
    options["family"] = family
    options["l1_ratio"] = draw(st.sampled_from([1, 0.9, 0.5, 0.05, 0]))
    options["standardize"] = draw(st.booleans())
    options["fit_intercept"] = draw(st.booleans())
    return STORAGES[draw(st.sampled_from(list(STORAGES)))](X), y, options


@pytest.mark.parametrize("family", oracle.FAMILIES)
@settings(max_examples=200)
@given(data=st.data())
def test_paths_meet_the_optimality_conditions(family, data):
    X, y, options = data.draw(problems(family))
    path = sp.fit_path(X, y, alphas=12, **options)
    problem = oracle.Problem(X, y, **options)
    oracle.assert_optimal(problem, path)
    oracle.assert_certified(problem, path)
    assert (np.diff(path.alphas) < 0).all()
    np.testing.assert_array_equal(path.n_nonzero, np.count_nonzero(path.coefs, axis=1))


@pytest.mark.parametrize("family", oracle.FAMILIES)
@given(data=st.data(), alpha=st.sampled_from([1, 0.1, 0.003]))
def test_a_single_alpha_is_solved_from_a_cold_start(family, data, alpha):
    X, y, options = data.draw(problems(family))
    path = sp.fit_path(X, y, alphas=[alpha], **options)
    assert path.alphas.tolist() == [alpha]
    oracle.assert_optimal(oracle.Problem(X, y, **options), path)


@pytest.mark.parametrize("family", oracle.FAMILIES)
@given(data=st.data(), max_iter=st.integers(1, 3))
def test_the_gap_bounds_the_distance_from_the_optimum_when_cut_short(family, data, max_iter):
    X, y, options = data.draw(problems(family))
    options["alphas"] = alphas = [0.5, 0.1, 0.01]
    best = sp.fit_path(X, y, tol=1e-9, **options)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        rough = sp.fit_path(X, y, max_iter=max_iter, **options)
    del options["alphas"]

    expected = [] if rough.converged.all() else [sp.ConvergenceWarning]
    assert [warning.category for warning in caught] == expected
    assert rough.alphas.tolist() == alphas
    assert (rough.n_iter <= max_iter).all()
    np.testing.assert_array_equal(rough.converged, rough.dual_gaps <= 1e-4)
    problem = oracle.Problem(X, y, **options)
    oracle.assert_feasible(problem, rough)
    reached = np.array([problem.objective(*point) for point in oracle.points(rough)])
    least = np.array([problem.objective(*point) for point in oracle.points(best)])
    assert (1 - least / reached <= rough.dual_gaps + 1e-10).all()


def test_the_oracle_rejects_a_point_that_is_slightly_off():
    X, y = oracle.make_data(50, 6)
    problem = oracle.Problem(X, y)
    [(alpha, coef, intercept)] = oracle.points(sp.fit_path(X, y, alphas=[0.1]))
    coef = 0.99 * coef
    intercept = np.mean(y - X @ coef)
    assert problem.violation(alpha, coef, intercept) > 1e-3
    assert problem.relative_gap(alpha, coef, intercept) > 1e-3


# Each is large enough to reach a strategy that small problems never use.
LARGE_DENSE = {
    "tall from moments": (20_000, 60, "gaussian", {}, {}),
    "one alpha on tall data": (8000, 400, "gaussian", {}, {"alphas": [0.2]}),
    "one alpha on wide data": (300, 3000, "gaussian", {}, {"alphas": [0.01]}),
    "logistic far above n": (60, 1800, "binomial", {"l1_ratio": 0.05}, {}),
    "one wide logistic": (300, 3000, "binomial", {"l1_ratio": 0.5}, {"alphas": [0.005]}),
    "square": (400, 400, "gaussian", {}, {}),
    "wide with screening": (150, 12_000, "gaussian", {}, {}),
    "wide and correlated": (80, 4000, "gaussian", {}, {}),
    "support far above n": (50, 1800, "gaussian", {"l1_ratio": 0.02}, {}),
    "jumps far above n": (50, 1800, "gaussian", {"l1_ratio": 0.05}, {"alphas": [3, 0.1, 0.002]}),
    "correlated, one alpha far above n": (
        80,
        3000,
        "gaussian",
        {"l1_ratio": 0.01},
        {"alphas": [1]},
    ),
    "correlated poisson far above n": (80, 3000, "poisson", {"l1_ratio": 0.02}, {"alphas": [0.1]}),
    "wide ridge": (60, 1500, "gaussian", {"l1_ratio": 0}, {}),
    "tall logistic": (30_000, 70, "binomial", {}, {}),
    "wide logistic": (120, 5000, "binomial", {"l1_ratio": 0.7}, {}),
    "tall poisson": (30_000, 70, "poisson", {"l1_ratio": 0.5}, {}),
    "wide poisson": (120, 5000, "poisson", {}, {}),
}


@pytest.mark.parametrize("with_options", [False, True])
@pytest.mark.parametrize("case", LARGE_DENSE)
def test_large_dense_problems(case, with_options):
    n, p, family, options, grid = LARGE_DENSE[case]
    X, y = oracle.make_data(n, p, family, correlation=0.95 if "correlated" in case else 0.3)
    options = {"family": family, **options}
    if with_options:
        X = np.asfortranarray(X, dtype=np.float32)
        options |= oracle.make_options(n, p)
    path = sp.fit_path(X, y, **options, **({"alphas": 30} | grid))
    oracle.assert_optimal(oracle.Problem(X, y, **options), path)
    assert path.alphas.tolist() == grid.get("alphas", path.alphas.tolist())
    if case == "support far above n":
        assert path.n_nonzero.max() > 3 * n


@pytest.mark.parametrize("with_options", [False, True])
@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize("twins", [0, 200])
def test_one_alpha_with_hundreds_of_independent_terms(twins, family, with_options):
    """Sweeps alone finish this, unless near copies make them give way to a factorization."""
    X, y = oracle.make_data(2500, 1500, family, correlation=0, terms=600)
    X[:, 1500 - twins :] = X[:, :twins] + 0.03 * X[:, 1500 - twins :]
    options = {"family": family} | (oracle.make_options(*X.shape) if with_options else {})
    path = sp.fit_path(X, y, alphas=[0.015 if family == "gaussian" else 0.004], **options)
    assert path.n_nonzero[0] > 400
    oracle.assert_optimal(oracle.Problem(X, y, **options), path)


def test_a_tall_row_major_logistic_path_with_excluded_columns():
    X, y = oracle.make_data(40_000, 70, "binomial")
    options = {"family": "binomial", "penalty_factor": np.resize([1, 1, 0.5, 2, np.inf], 70)}
    path = sp.fit_path(np.ascontiguousarray(X), y, alphas=20, **options)
    oracle.assert_optimal(oracle.Problem(X, y, **options), path)


def test_a_dense_support_of_thousands():
    X, y = oracle.make_data(60, 9000)
    path = sp.fit_path(X, y, l1_ratio=0.001, alphas=15)
    assert path.n_nonzero.max() > 2000
    oracle.assert_certified(oracle.Problem(X, y, l1_ratio=0.001), path)


@pytest.mark.parametrize("with_options", [False, True])
@pytest.mark.parametrize(
    ("family", "l1_ratio"),
    [("gaussian", 1), ("gaussian", 0.3), ("gaussian", 0), ("binomial", 1), ("poisson", 0.5)],
)
def test_large_sparse_supports(family, l1_ratio, with_options):
    X, y = oracle.make_sparse_data(4000, 9000, family, density=0.002, terms=1500)
    options = {"family": family, "l1_ratio": l1_ratio}
    if with_options:
        options |= oracle.make_options(*X.shape)
    path = sp.fit_path(X, y, alphas=15, eps=0.03, **options)
    assert path.n_nonzero.max() > 1000
    oracle.assert_certified(oracle.Problem(X, y, **options), path)


@pytest.mark.parametrize("with_options", [False, True])
@pytest.mark.parametrize("fit_intercept", [False, True])
@pytest.mark.parametrize("l1_ratio", [1, 0.3, 0])
def test_close_alphas_on_a_large_sparse_support(l1_ratio, fit_intercept, with_options):
    """These share their sweeps."""
    X, y = oracle.make_sparse_data(2500, 4000, density=0.003, terms=1000)
    options = {"l1_ratio": l1_ratio, "fit_intercept": fit_intercept}
    if with_options:
        options |= oracle.make_options(*X.shape)
    path = sp.fit_path(X, y, alphas=np.geomspace(0.1, 0.01, 29), **options)
    assert path.n_nonzero.max() > 700
    oracle.assert_certified(oracle.Problem(X, y, **options), path)


@pytest.mark.parametrize("with_options", [False, True])
@pytest.mark.parametrize("fit_intercept", [False, True])
@pytest.mark.parametrize("l1_ratio", [1, 0.3])
@pytest.mark.parametrize("copies", [0, 300])
def test_tall_indicators(copies, l1_ratio, fit_intercept, with_options):
    """Their products stay sparse, unless near copies stall the sweeps."""
    n, rng = 12_000, np.random.default_rng(0)
    levels = [sparse.eye_array(k, format="csr")[rng.integers(k, size=n)] for k in (900, 300, 4)]
    near = levels[0][:, :copies].multiply(rng.normal(1, 0.01, (n, 1)))
    X = sparse.hstack([*levels, near, rng.normal(50, 1, (n, 1)), np.ones((n, 1))], format="csc")
    y = X @ rng.standard_normal(X.shape[1]) + rng.standard_normal(n)
    options = {"l1_ratio": l1_ratio, "fit_intercept": fit_intercept}
    if with_options:
        options |= oracle.make_options(*X.shape)
    path = sp.fit_path(X, y, alphas=np.geomspace(0.03, 1e-4, 30), **options)
    assert path.n_nonzero.max() > 500
    oracle.assert_certified(oracle.Problem(X, y, **options), path)


@pytest.mark.parametrize("seed", [15, 23, 28])
def test_a_sparse_logistic_path_whose_intercept_is_a_nearly_constant_column(seed):
    X, y = oracle.make_sparse_data(300, 6000, "binomial", density=0.002, seed=seed)
    level = np.random.default_rng(seed).normal(50, 1, (300, 1))
    X = sparse.hstack([X, X[:, :200], sparse.csc_array(level)])
    options = {"family": "binomial", "fit_intercept": False}
    path = sp.fit_path(X, y, eps=1e-3, **options)
    oracle.assert_certified(oracle.Problem(X, y, **options), path)


@pytest.mark.parametrize("tol", [1e-2, 1e-8])
def test_tol_bounds_the_gap_on_a_large_sparse_problem(tol):
    X, y = oracle.make_sparse_data(3000, 6000, density=0.003, terms=1000)
    path = sp.fit_path(X, y, alphas=30, eps=0.03, tol=tol)
    oracle.assert_certified(oracle.Problem(X, y), path, tol)


@pytest.mark.parametrize("shape", [(500, 40), (50, 500)])
def test_max_nonzero_cuts_the_same_path_short(shape):
    X, y = oracle.make_data(*shape)
    whole, cut = sp.fit_path(X, y), sp.fit_path(X, y, max_nonzero=10)
    kept = np.argmax(whole.n_nonzero > 10)
    np.testing.assert_allclose(cut.coefs, whole.coefs[:kept], atol=1e-9)
    assert "max_nonzero" in cut.stop_reason
