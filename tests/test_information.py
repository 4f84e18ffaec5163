"""AIC, BIC and extended BIC, their degrees of freedom and their noise estimates."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import LassoLarsIC

import oracle
import shrinkpath as sp


@pytest.mark.parametrize("criterion", ["aic", "bic"])
@pytest.mark.parametrize("noise_variance", [None, 2.5])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_the_lasso_has_the_criterion_of_lasso_lars_ic(criterion, noise_variance, fit_intercept):
    X, y = oracle.make_data(80, 10)
    shared = {"criterion": criterion, "noise_variance": noise_variance}
    theirs = LassoLarsIC(fit_intercept=fit_intercept, **shared).fit(X, y)
    ours = sp.ElasticNetIC(
        alphas=theirs.alphas_, standardize=False, fit_intercept=fit_intercept, **shared
    ).fit(X, y)
    assert_allclose(ours.noise_variance_, theirs.noise_variance_)
    assert_allclose(ours.criterion_, theirs.criterion_)
    assert ours.alpha_ == theirs.alpha_
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-9)


def test_the_extended_bic_charges_for_the_number_of_candidates():
    X, y = oracle.make_data(60, 200)
    bic, ebic = (sp.ElasticNetIC(criterion=name).fit(X, y) for name in ("bic", "ebic"))
    assert_allclose(ebic.criterion_, bic.criterion_ + np.log(200) * bic.df_)


@pytest.mark.parametrize("shape", [(40, 8), (15, 40)])
@pytest.mark.parametrize("l1_ratio", [1, 0.3, 0])
@pytest.mark.parametrize("variant", ["plain", "options", "raw", "sparse"])
def test_degrees_of_freedom_are_the_divergence_of_the_fitted_values(shape, l1_ratio, variant):
    X, y = oracle.make_data(*shape, density=0.6)
    options = {"l1_ratio": l1_ratio, "alphas": [2, 0.4, 0.05], "tol": 1e-12}
    weights = None
    if variant == "options":
        options |= oracle.make_options(*shape)
        weights, _ = options.pop("sample_weight"), options.pop("offset")
        options["penalty_factor"][:3] = 0, np.inf, 0
    if variant == "raw":
        options |= {"standardize": False, "fit_intercept": False}
    X = sparse.csc_array(X) if variant == "sparse" else X

    def fitted_values(target):
        return sp.fit_path(X, target, sample_weight=weights, **options).predict(X)

    step, start = 1e-5, fitted_values(y)
    slopes = [
        (fitted_values(y + step * unit) - start)[row] / step
        for row, unit in enumerate(np.eye(len(y)))
    ]
    df = sp.ElasticNetIC(noise_variance=1, **options).fit(X, y, weights).df_
    assert_allclose(df + (variant != "raw"), np.sum(slopes, axis=0), atol=1e-4)


@pytest.mark.parametrize("criterion", ["aic", "bic", "ebic"])
@pytest.mark.parametrize("l1_ratio", [1, 0.9])
@pytest.mark.parametrize("seed", range(4))
def test_wide_data_gets_a_fair_noise_estimate_and_no_interpolation(criterion, l1_ratio, seed):
    X, y = oracle.make_data(150, 600, seed=seed, terms=4, correlation=0)
    fitted = sp.ElasticNetIC(l1_ratio, criterion=criterion, eps=1e-4).fit(X, y)
    assert 0.6 < fitted.noise_variance_ < 1.7
    assert fitted.coef_[:4].all()
    assert np.count_nonzero(fitted.coef_) < (75 if criterion == "aic" else 20)


def test_pure_noise_on_wide_data_selects_nothing():
    rng = np.random.default_rng(0)
    fitted = sp.ElasticNetIC(criterion="ebic").fit(rng.random((80, 500)), rng.standard_normal(80))
    assert not fitted.coef_.any()


@pytest.mark.parametrize("shape", [(60, 8), (30, 40), (30, 200)])
@pytest.mark.parametrize("l1_ratio", [1, 0.5])
def test_integer_weights_equal_repeated_rows(shape, l1_ratio):
    X, y = oracle.make_data(*shape)
    counts = np.random.default_rng(0).integers(0, 5, len(y))
    weighted = sp.ElasticNetIC(l1_ratio).fit(X, y, counts)
    repeated = sp.ElasticNetIC(l1_ratio).fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_allclose(weighted.criterion_, repeated.criterion_)
    assert_allclose(weighted.coef_, repeated.coef_, atol=1e-8)


@pytest.mark.parametrize("shape", [(60, 8), (40, 100)])
@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_the_units_of_y_do_not_change_the_lassos_choice(shape, unit):
    X, y = oracle.make_data(*shape)
    plain, scaled = sp.ElasticNetIC().fit(X, y), sp.ElasticNetIC().fit(X, unit * y)
    assert_allclose(scaled.coef_ / unit, plain.coef_, atol=1e-9)


def test_columns_that_cannot_enter_do_not_count():
    X, y = oracle.make_data(30, 6)
    padded = np.column_stack([X, np.full((30, 40), 0.1), X[:, ::-1] ** 2])
    factors = np.r_[np.ones(46), np.full(6, np.inf)]
    options = {"criterion": "ebic", "eps": 1e-3}
    fitted = sp.ElasticNetIC(penalty_factor=factors, **options).fit(padded, y)
    assert_allclose(fitted.criterion_, sp.ElasticNetIC(**options).fit(X, y).criterion_)


def test_a_noiseless_y_gets_its_terms():
    X, y = oracle.make_data(50, 10, terms=3, noise=0)
    fitted = sp.ElasticNetIC().fit(X, y)
    assert_array_equal(np.flatnonzero(fitted.coef_), [0, 1, 2])
    assert fitted.score(X, y) > 0.9999


@pytest.mark.parametrize("n", [1, 2, 20])
def test_a_constant_y_gets_the_null_model(n):
    X, _ = oracle.make_data(20, 3)
    fitted = sp.ElasticNetIC(0.5).fit(X[:n], np.full(n, 0.1))
    assert np.isfinite(fitted.criterion_).all()
    assert not fitted.coef_.any()
    assert fitted.intercept_ == pytest.approx(0.1)


@pytest.mark.parametrize("l1_ratio", [1, 0.5, 0])
def test_an_automatic_grid_is_extended_while_the_criterion_falls(l1_ratio):
    X, y = oracle.make_data(150, 12, correlation=0.999, noise=1e-4)
    fitted = sp.ElasticNetIC(l1_ratio).fit(X, y)
    assert fitted.alpha_ < sp.fit_path(X, y, l1_ratio=l1_ratio).alphas[-1]
    assert np.mean((y - fitted.predict(X)) ** 2) < 2e-8
    given = sp.ElasticNetIC(l1_ratio, alphas=fitted.alphas_).fit(X, y)
    assert_allclose(fitted.df_, given.df_, atol=1e-6)
    assert_allclose(fitted.criterion_, given.criterion_, rtol=1e-5, atol=0.01)  # it crosses zero
