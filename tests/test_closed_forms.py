"""Gaussian problems whose answers are known without a solver, or from scikit-learn's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import enet_path, lars_path

import oracle
import shrinkpath as sp


@pytest.mark.parametrize("shape", [(80, 10), (30, 30), (20, 70)])
@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("with_options", [False, True])
def test_ridge_equals_its_closed_form(shape, standardize, fit_intercept, with_options):
    X, y = oracle.make_data(*shape)
    options = {"l1_ratio": 0, "standardize": standardize, "fit_intercept": fit_intercept}
    if with_options:
        options |= oracle.make_options(*shape) | {"bounds": None}
        options["penalty_factor"][:3] = 0, np.inf, 0
    problem = oracle.Problem(X, y, **options)
    path = sp.fit_path(X, y, alphas=[100, 1, 1e-2, 1e-4], **options)
    for alpha, coef, intercept in oracle.points(path):
        expected_coef, expected_intercept = oracle.ridge_solution(problem, alpha)
        assert_allclose(coef, expected_coef, atol=1e-8)
        assert_allclose(intercept, expected_intercept, atol=1e-7)


def test_the_ridge_grid_runs_from_nearly_null_to_nearly_least_squares():
    X, y = oracle.make_data(100, 8)
    path = sp.fit_path(X, y, l1_ratio=0)
    least_squares, _ = oracle.ridge_solution(oracle.Problem(X, y), 0)
    size = np.linalg.norm(least_squares)
    assert np.isfinite(path.alphas).all()
    assert np.linalg.norm(path.coefs[0]) < 0.02 * size
    assert np.linalg.norm(path.coefs[-1] - least_squares) < 0.02 * size


@pytest.mark.parametrize("l1_ratio", [1, 0.4, 0])
def test_an_orthonormal_design_is_thresholded_and_shrunk(l1_ratio):
    n, rng = 64, np.random.default_rng(0)
    basis, _ = np.linalg.qr(np.column_stack([np.ones(n), rng.standard_normal((n, 9))]))
    X, y = np.sqrt(n) * basis[:, 1:], rng.normal(5, 4, n)
    least_squares = X.T @ y / n
    path = sp.fit_path(X, y, l1_ratio=l1_ratio, alphas=[2, 0.7, 0.3, 0.05, 0])
    for alpha, coef, intercept in oracle.points(path):
        kept = np.sign(least_squares) * np.maximum(np.abs(least_squares) - alpha * l1_ratio, 0)
        assert_allclose(coef, kept / (1 + alpha * (1 - l1_ratio)), rtol=1e-11)
        assert_allclose(intercept, y.mean())


@pytest.mark.parametrize(("shape", "eps"), [((60, 8), 1e-4), ((20, 50), 1e-2)])
def test_the_lasso_grid_is_geometric_from_the_largest_correlation(shape, eps):
    X, y = oracle.make_data(*shape)
    largest = np.abs((X / X.std(axis=0)).T @ (y - y.mean())).max() / len(y)
    path = sp.fit_path(X, y)
    assert_allclose(path.alphas, np.geomspace(largest, eps * largest, 100)[: len(path.alphas)])
    assert len(path.alphas) == 100 or path.stop_reason
    assert not path.coefs[0].any()
    assert_allclose(path.intercepts[0], y.mean())


@pytest.mark.parametrize("shape", [(60, 8), (20, 50)])
def test_duplicate_columns_leave_the_lasso_fit_unchanged(shape):
    X, y = oracle.make_data(*shape)
    doubled = np.column_stack([X, X[:, :4]])
    once = sp.fit_path(X, y, alphas=30)
    twice = sp.fit_path(doubled, y, alphas=once.alphas)
    assert_allclose(twice.predict(doubled), once.predict(X), atol=1e-8)
    assert np.abs(twice.coefs[twice.coefs != 0]).min() > 1e-10


@pytest.mark.parametrize("shape", [(60, 8), (20, 50)])
@pytest.mark.parametrize("l1_ratio", [0.9, 0.5, 0])
def test_duplicate_columns_share_equally_with_an_l2_part(shape, l1_ratio):
    X, y = oracle.make_data(*shape)
    coefs = sp.fit_path(np.column_stack([X, X[:, :4]]), y, l1_ratio=l1_ratio, alphas=30).coefs
    assert coefs[-1, :4].any()
    assert_allclose(coefs[:, -4:], coefs[:, :4], atol=1e-7)


@pytest.mark.parametrize("shape", [(60, 8), (20, 50)])
@pytest.mark.parametrize("l1_ratio", [1, 0.5, 0])
def test_alpha_zero_gives_least_squares_fitted_values_at_any_rank(shape, l1_ratio):
    X, y = oracle.make_data(*shape)
    X[:, -1] = X[:, 0] - 2 * X[:, 1]
    design = np.column_stack([np.ones(len(y)), X])
    path = sp.fit_path(X, y, l1_ratio=l1_ratio, alphas=[0])
    assert path.converged.all()
    assert_allclose(path.predict(X)[:, 0], design @ np.linalg.lstsq(design, y)[0], atol=1e-8)


@pytest.mark.parametrize("shape", [(100, 20), (30, 80)])
def test_the_lasso_equals_least_angle_regression_between_its_knots(shape):
    X, y = oracle.make_data(*shape)
    knots, _, coefs = lars_path(X - X.mean(axis=0), y - y.mean(), method="lasso", alpha_min=0.01)
    path = sp.fit_path(X, y, alphas=(knots[1:] + knots[:-1]) / 2, standardize=False)
    assert_allclose(path.coefs, (coefs[:, 1:] + coefs[:, :-1]).T / 2, atol=1e-8)


@pytest.mark.parametrize("shape", [(100, 20), (30, 80)])
@pytest.mark.parametrize("positive", [False, True])
def test_the_elastic_net_equals_scikit_learns_path(shape, positive):
    X, y = oracle.make_data(*shape)
    shared = {"l1_ratio": 0.6, "alphas": np.geomspace(5, 0.05, 12)}
    _, coefs, _ = enet_path(X, y, positive=positive, tol=1e-13, max_iter=100_000, **shared)
    bounds = (0, np.inf) if positive else None
    path = sp.fit_path(X, y, standardize=False, fit_intercept=False, bounds=bounds, **shared)
    assert_allclose(path.coefs, coefs.T, atol=1e-7)


def test_deviance_explained_is_the_weighted_r_squared():
    X, y = oracle.make_data(80, 10)
    weights = oracle.make_options(80, 10)["sample_weight"]
    path = sp.fit_path(X, y, sample_weight=weights, alphas=10)
    total = weights @ (y - np.average(y, weights=weights)) ** 2
    expected = 1 - weights @ (y[:, None] - path.predict(X)) ** 2 / total
    assert_allclose(path.deviance_explained, expected, atol=1e-12)


@pytest.mark.parametrize("alpha", [1e-4, 1e-8, 1e-11, 1e-15])
@pytest.mark.parametrize("unit", [1, 1e4])
def test_wide_ridge_keeps_its_digits_as_alpha_vanishes(alpha, unit):
    X, y = oracle.make_data(30, 200)
    X = unit * (X - X.mean(axis=0))
    # Centring leaves a rank of 29.
    left, values, right = np.linalg.svd(X, full_matrices=False)
    along = values / (values**2 + 30 * alpha) * (y @ left)
    path = sp.fit_path(X, y, l1_ratio=0, alphas=[alpha], standardize=False)
    assert_allclose(unit * path.coefs[0], unit * along[:29] @ right[:29], atol=1e-10)


def smooth_columns(kind, n_rows, rng):
    """Columns whose singular values fall steadily to rounding error."""
    x = rng.uniform(size=n_rows)
    if kind == "powers":
        return np.vander(x, 26)[:, :-1]
    if kind == "bumps":
        return np.exp(-50 * (x[:, None] - np.linspace(0, 1, 90)) ** 2)
    return rng.standard_normal((n_rows, 300)).cumsum(axis=1).cumsum(axis=1).cumsum(axis=1)


@pytest.mark.parametrize("kind", ["powers", "bumps", "curves"])
@pytest.mark.parametrize("n_rows", [40, 400])
@pytest.mark.parametrize("l1_ratio", [0, 1])
@pytest.mark.parametrize("standardize", [True, False])
def test_least_squares_on_nearly_dependent_columns(kind, n_rows, l1_ratio, standardize):
    rng = np.random.default_rng(0)
    X = smooth_columns(kind, n_rows, rng)
    y = X[:, :3].sum(axis=1) + rng.standard_normal(n_rows)
    path = sp.fit_path(X, y, l1_ratio=l1_ratio, alphas=[0], standardize=standardize)
    residuals = y - path.predict(X).ravel()

    Z, centred = (X - X.mean(axis=0)) / X.std(axis=0), y - y.mean()
    truncated = centred - Z @ np.linalg.lstsq(Z, centred, rcond=1e-6)[0]
    assert path.converged.all()
    assert residuals @ residuals <= truncated @ truncated + 1e-7 * centred @ centred
    assert np.abs(residuals @ Z).max() < 1e-5 * n_rows * y.std()
