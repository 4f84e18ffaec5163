"""Valid input that is easy to get wrong, at default settings."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import LassoLars
from sklearn.model_selection import KFold

import shrinkpath as sp
from oracle import Problem, assert_optimal, make_data, ridge_solution

every_shape = pytest.mark.parametrize("shape", [(80, 6), (30, 50)], ids=["tall", "wide"])
every_mix = pytest.mark.parametrize("l1_ratio", [1, 0.5, 0])
every_storage = pytest.mark.parametrize("store", [np.array, sparse.csc_array], ids=["dense", "csc"])
ALPHAS = [1, 0.3, 0.03]


def assert_close(actual, expected, tolerance=1e-8):
    assert_allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max())


def spectra(n=120, p=60):
    """Smooth curves whose columns are almost collinear, and a y that needs their fine detail."""
    rng = np.random.default_rng(0)
    peaks = np.exp(-(((np.linspace(0, 1, p) - np.linspace(0, 1, 8)[:, None]) / 0.2) ** 2))
    amounts = rng.normal(size=(n, 8))
    X = 3 + rng.normal(size=(n, 1)) + 0.02 * amounts @ peaks + rng.normal(0, 1e-5, (n, p))
    return X, 20 + 10 * (amounts[:, 3] - amounts[:, 4]) + 5 * X[:, 0] + rng.normal(size=n)


@every_shape
@every_mix
@every_storage
def test_a_timestamp_column_has_the_slopes_of_the_shifted_data(shape, l1_ratio, store):
    X, y = make_data(*shape)
    X[:, 0] = X[:, 0] / X[:, 0].std() + 1e9
    shifted = X - np.eye(shape[1])[0] * 1e9
    actual, expected = (
        sp.cross_validate_path(data, y, l1_ratio=l1_ratio, alphas=ALPHAS, cv=3)
        for data in (store(X), shifted)
    )
    assert_close(actual.path.coefs, expected.path.coefs)
    assert_close(actual.fold_losses, expected.fold_losses, 1e-6)


@every_shape
@every_mix
def test_years_in_float32(shape, l1_ratio):
    X, y = make_data(*shape)
    years = np.round(X) + 2000
    actual = sp.fit_path(years.astype(np.float32), y, l1_ratio=l1_ratio)
    assert_close(actual.coefs, sp.fit_path(years - 2000, y, l1_ratio=l1_ratio).coefs)


@every_shape
@every_mix
@every_storage
@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_a_column_in_extreme_units(shape, l1_ratio, store, unit):
    X, y = make_data(*shape, density=0.6)
    units = np.r_[unit, np.ones(shape[1] - 1)]
    actual = sp.fit_path(store(X * units), y, l1_ratio=l1_ratio)
    expected = sp.fit_path(X, y, l1_ratio=l1_ratio)
    assert_close(actual.coefs * units, expected.coefs)
    assert_close(actual.intercepts, expected.intercepts)


@every_shape
@every_storage
def test_y_and_alpha_in_tiny_units(shape, store):
    X, y = make_data(*shape)
    actual = sp.fit_path(store(X), y * 1e-10, alphas=np.multiply(ALPHAS, 1e-10))
    assert_close(actual.coefs * 1e10, sp.fit_path(X, y, alphas=ALPHAS).coefs)


@every_shape
@every_mix
@every_storage
@pytest.mark.parametrize("constant", [0, 0.1, 1e9])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_constant_column_is_left_out(shape, l1_ratio, store, constant, weighted):
    X, y = make_data(*shape)
    column, weights = np.full(len(y), float(constant)), np.linspace(0.1, 3, len(y))
    if weighted:
        column[:4], weights[:4] = [5, 6, 7, 8], 0
    options = {"l1_ratio": l1_ratio, "alphas": ALPHAS, "sample_weight": weights}
    path = sp.fit_path(store(np.c_[column, X]), y, **options)
    assert not path.coefs[:, 0].any()
    assert_close(path.coefs[:, 1:], sp.fit_path(X, y, **options).coefs)


@every_shape
@every_mix
@every_storage
@pytest.mark.parametrize("constant", [0, 0.1])
def test_a_column_or_y_that_is_constant_in_one_training_fold(shape, l1_ratio, store, constant):
    X, y = make_data(*shape)
    folds = list(KFold(3).split(X))
    train, test = folds[0]
    options = {"l1_ratio": l1_ratio, "alphas": ALPHAS, "cv": folds}
    X[train, 0] = constant
    actual = sp.cross_validate_path(store(X), y, **options).fold_losses[0]
    assert_close(actual, sp.cross_validate_path(X[:, 1:], y, **options).fold_losses[0])
    y[train] = constant
    actual = sp.cross_validate_path(store(X), y, **options).fold_losses[0]
    assert_allclose(actual, np.mean((y[test] - constant) ** 2))


@every_shape
@every_mix
@every_storage
def test_constant_y_and_a_single_row_give_the_null_model(shape, l1_ratio, store):
    X, _ = make_data(*shape)
    y = np.full(len(X), 0.1)
    for path in [
        sp.fit_path(store(X), y, l1_ratio=l1_ratio),
        sp.fit_path(store(X[:1]), y[:1], l1_ratio=l1_ratio),
        sp.cross_validate_path(store(X), y, l1_ratio=l1_ratio).path,
    ]:
        assert not path.coefs.any()
        assert_allclose(path.intercepts, 0.1)
        assert path.converged.all()


@every_mix
@every_storage
@pytest.mark.parametrize("shape", [(2, 1), (2, 5), (30, 1)])
def test_two_rows_or_one_column(shape, l1_ratio, store):
    X, y = make_data(*shape)
    path = sp.fit_path(store(X), y, l1_ratio=l1_ratio)
    assert_optimal(Problem(X, y, l1_ratio=l1_ratio), path)
    assert path.coefs[-1].any()


def test_a_lasso_that_can_be_solved_in_the_head():
    x = np.array([-1, 1, -1, 1])
    model = sp.fit_path(x[:, None], 2 * x + 3, alphas=[0.5]).select(alpha=0.5)
    assert_allclose([*model.coef, model.intercept], [1.5, 3], rtol=1e-14)


@every_shape
@every_storage
def test_duplicate_columns(shape, store):
    X, y = make_data(*shape)
    doubled = store(np.c_[X, X[:, :3]])
    lasso = sp.fit_path(doubled, y)
    assert_close(lasso.predict(doubled), sp.fit_path(X, y, alphas=lasso.alphas).predict(X))
    assert np.abs(lasso.coefs[lasso.coefs != 0]).min() > 1e-10
    net = sp.fit_path(doubled, y, l1_ratio=0.5)
    assert_close(net.coefs[:, :3], net.coefs[:, -3:])


@every_storage
@pytest.mark.parametrize("levels", [2, 4])
def test_a_full_set_of_dummies(store, levels):
    X, y = make_data(80, 3)
    dummies = np.eye(levels)[np.arange(80) % levels]
    X, y = np.c_[X, dummies], y + dummies @ np.arange(levels)
    path = sp.fit_path(store(X), y)
    assert_optimal(Problem(X, y), path)
    assert np.abs(path.coefs[path.coefs != 0]).min() > 1e-10


@every_shape
@every_mix
@every_storage
def test_almost_perfect_correlation(shape, l1_ratio, store):
    X, y = make_data(*shape, correlation=0.9999)
    assert_optimal(Problem(X, y, l1_ratio=l1_ratio), sp.fit_path(store(X), y, l1_ratio=l1_ratio))


@every_shape
@every_mix
@every_storage
@pytest.mark.parametrize("options", [{"alphas": [0]}, {"penalty_factor": 0}])
def test_no_penalty_gives_least_squares_fitted_values_at_any_rank(shape, l1_ratio, store, options):
    X, y = make_data(*shape)
    for design in X, np.c_[X, X[:, 0] - 2 * X[:, 1]]:
        full = np.c_[np.ones(len(y)), design]
        path = sp.fit_path(store(design), y, l1_ratio=l1_ratio, **options)
        assert_close(path.predict(design)[:, -1], full @ np.linalg.lstsq(full, y)[0])


def exact_least_squares(X, y):
    rational = np.frompyfunc(Fraction, 1, 1)(np.c_[np.ones(len(y)), X, y])
    system = rational[:, :-1].T @ rational
    for pivot in range(len(system)):
        row = system[pivot] / system[pivot, pivot]
        system -= np.outer(system[:, pivot], row)
        system[pivot] = row
    return system[:, -1].astype(float)


@every_mix
def test_collinear_economic_series_to_nine_digits(l1_ratio):
    rng = np.random.default_rng(0)
    trend = np.arange(16.0)[:, None] + rng.normal(size=(16, 6)) * [0.6, 0.2, 4, 6, 0.3, 0]
    X = np.round(trend * [2, 2e4, 100, 60, 1400, 1] + [83, 2e5, 2e3, 2e3, 1e5, 1947])
    y = np.round(X @ [15, -0.04, -2, -1, -0.05, 1800] - 3.4e6 + rng.normal(0, 300, 16))
    path = sp.fit_path(X, y, l1_ratio=l1_ratio, alphas=[0])
    assert_allclose(np.r_[path.intercepts, path.coefs[0]], exact_least_squares(X, y), rtol=1e-9)


def test_a_lasso_on_spectra_has_the_exact_support():
    X, y = spectra()
    expected = LassoLars(0.01).fit((X - X.mean(0)) / X.std(0), y).coef_ / X.std(0)
    coef = sp.fit_path(X, y, alphas=[0.01]).coefs[0]
    assert_array_equal(coef != 0, np.abs(expected) > 1e-9)
    assert_close(coef, expected, 1e-5)


def test_the_grid_on_spectra_goes_on_until_the_curve_turns_or_flattens():
    X, y = spectra()
    result = sp.cross_validate_path(X, y, cv=5)
    assert result.alphas[-1] < 0.99e-4 * result.alphas[0]
    longer = result.alphas[0] * np.geomspace(1, 1e-7, 60)
    assert result.mean_loss.min() < 1.05 * (
        sp.cross_validate_path(X, y, cv=5, alphas=longer).mean_loss.min()
    )


def test_the_first_alpha_respects_bounds():
    options = {"bounds": (0, np.inf), "fit_intercept": False, "standardize": False}
    assert sp.fit_path(np.eye(2), [1, -5000], **options).alphas[0] == pytest.approx(0.5)


@every_shape
@every_mix
@every_storage
def test_an_infinite_penalty_factor_drops_its_column(shape, l1_ratio, store):
    X, y = make_data(*shape)
    path = sp.fit_path(store(X), y, l1_ratio=l1_ratio, penalty_factor={0: np.inf})
    without = sp.fit_path(X[:, 1:], y, l1_ratio=l1_ratio)
    assert_allclose(path.alphas, without.alphas)
    assert_close(path.coefs, np.insert(without.coefs, 0, 0, axis=1))


@every_shape
@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("weighted", [False, True])
def test_badly_scaled_sparse_ridge(shape, standardize, weighted):
    X, y = make_data(*shape, density=0.3)
    X[:, 0] *= 1e5
    weights = np.geomspace(1e5, 1e11, len(y)) if weighted else None
    options = {"l1_ratio": 0, "standardize": standardize, "sample_weight": weights}
    path = sp.fit_path(sparse.csr_array(X), y, alphas=ALPHAS, **options)
    for alpha, coef in zip(ALPHAS, path.coefs, strict=True):
        expected, _ = ridge_solution(Problem(X, y, **options), alpha)
        assert_close(coef * X.std(0), expected * X.std(0), 1e-7)


@every_shape
@every_mix
@every_storage
def test_a_held_out_outlier_does_not_move_its_folds_fit(shape, l1_ratio, store):
    X, y = make_data(*shape)
    folds = list(KFold(3).split(X))

    def scoring(y_test, prediction, weight):
        # Every row of the first fold except the one with the outlier.
        return np.abs(y_test - prediction)[y_test != y[0]].mean()

    options = {"l1_ratio": l1_ratio, "alphas": ALPHAS, "cv": folds, "scoring": scoring}
    before = sp.cross_validate_path(store(X), y, **options).fold_losses[0]
    X[0, 0] = 1e6
    assert_close(sp.cross_validate_path(store(X), y, **options).fold_losses[0], before, 1e-10)


def test_the_one_standard_error_rule_on_known_losses():
    alphas = [1, 0.5, 0.25, 0.125]
    losses = np.add.outer([-0.2, 0, 0.2], [1.30, 1.11, 1.00, 1.05])
    result = sp.CVResult(
        sp.fit_path(*make_data(9, 2), alphas=alphas), losses, np.full(3, 3.0), [], "deviance"
    )
    assert result.std_error[2] == pytest.approx(0.1155, abs=5e-5)
    assert (result.alpha_min, result.alpha_1se) == (0.25, 0.5)


def test_salaries_in_dollars_or_in_millions():
    X, y = make_data(260, 19, correlation=0.6, noise=2)
    dollars, millions = (
        sp.ElasticNetCV().fit(X, 0.2 * y * unit).cv_result_.mean_loss.min() / unit**2
        for unit in (1e6, 1)
    )
    assert dollars == pytest.approx(millions, rel=0.1)


@every_shape
@every_storage
def test_one_iteration_gives_finite_results_and_one_warning(shape, store):
    X, y = make_data(*shape, correlation=0.95)
    with pytest.warns(sp.ConvergenceWarning) as caught:
        path = sp.fit_path(store(X), y, max_iter=1)
    assert len(caught) == 1
    assert path.coefs.shape == (100, shape[1])
    assert np.isfinite(path.coefs).all()
    assert not path.converged.all()
    assert (path.dual_gaps[path.converged] <= 1e-4).all()
