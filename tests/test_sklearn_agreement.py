"""With `standardize=False`, each estimator solves the problem that scikit-learn's does."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import linear_model
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import oracle
import shrinkpath as sp

TIGHT = {"tol": 1e-12, "max_iter": 1_000_000}


@pytest.fixture(params=[(90, 8), (30, 45)], ids=["tall", "wide"])
def shape(request):
    return request.param


@pytest.fixture(params=[False, True], ids=["unweighted", "weighted"])
def weights(request, shape):
    return np.random.default_rng(0).uniform(0.2, 3, shape[0]) if request.param else None


def fit_both(name, X, y, weights, theirs_only, **shared):
    ours = getattr(sp, name)(standardize=False, **shared)
    theirs = getattr(linear_model, name)(**shared, **theirs_only)
    return ours.fit(X, y, sample_weight=weights), theirs.fit(X, y, sample_weight=weights)


def assert_same_model(ours, theirs, atol=1e-7):
    assert ours.coef_.shape == theirs.coef_.shape
    assert_allclose(ours.coef_, theirs.coef_, atol=atol)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=10 * atol)


@pytest.mark.parametrize("name", ["Ridge", "Lasso", "ElasticNet"])
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("many_targets", [False, True])
def test_one_alpha_at_the_defaults(name, fit_intercept, many_targets, shape, weights):
    X, y = oracle.make_data(*shape)
    y = np.column_stack([y, y**2]) if many_targets else y
    assert_same_model(*fit_both(name, X, y, weights, TIGHT, fit_intercept=fit_intercept))


@pytest.mark.parametrize("name", ["Ridge", "Lasso", "ElasticNet"])
def test_positive(name, shape, weights):
    X, y = oracle.make_data(*shape)
    ours, theirs = fit_both(name, X, y, weights, {"tol": 1e-9}, alpha=0.7, positive=True)
    assert_same_model(ours, theirs, atol=1e-4 if name == "Ridge" else 1e-6)


@pytest.mark.parametrize("name", ["Ridge", "RidgeCV"])
def test_ridge_takes_an_alpha_for_each_target(name, shape, weights):
    X, y = oracle.make_data(*shape)
    Y = np.column_stack([y, np.sin(50 * y)])
    if name == "Ridge":
        ours, theirs = fit_both(name, X, Y, weights, {}, alpha=np.array([0.5, 30]))
    else:
        grid = np.geomspace(0.1, 1e4, 9)
        ours, theirs = fit_both(name, X, Y, weights, {"alpha_per_target": True}, alphas=grid)
        assert_allclose(ours.alpha_, theirs.alpha_)
    assert_same_model(ours, theirs)


@pytest.mark.parametrize("name", ["Ridge", "Lasso", "ElasticNet"])
def test_standardizing_equals_a_scaler_in_front(name, shape):
    X, y = oracle.make_data(*shape)
    theirs = make_pipeline(StandardScaler(), getattr(linear_model, name)(alpha=0.2, **TIGHT))
    ours = getattr(sp, name)(alpha=0.2).fit(X, y)
    assert_allclose(ours.predict(X), theirs.fit(X, y).predict(X), atol=1e-7)


@pytest.mark.parametrize("name", ["LassoCV", "ElasticNetCV"])
def test_cross_validation_on_the_same_folds(name, shape, weights):
    X, y = oracle.make_data(*shape)
    ours, theirs = fit_both(
        name, X, y, weights, TIGHT, alphas=np.geomspace(3, 0.03, 9), cv=KFold(3)
    )
    assert_allclose(ours.alphas_, theirs.alphas_)
    assert_allclose(ours.mse_path_, theirs.mse_path_, rtol=1e-6)
    if weights is None:  # scikit-learn's mean over the folds ignores their weights.
        assert ours.alpha_ == theirs.alpha_
    theirs.set_params(alphas=[ours.alpha_]).fit(X, y, sample_weight=weights)
    assert_same_model(ours, theirs)


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_ridge_by_leave_one_out(fit_intercept, shape, weights):
    X, y = oracle.make_data(*shape)
    shared = {"alphas": np.geomspace(1e3, 0.1, 13), "fit_intercept": fit_intercept}
    ours, theirs = fit_both("RidgeCV", X, y, weights, {"store_cv_results": True}, **shared)
    total = len(y) if weights is None else weights.sum()
    assert_allclose(ours.cv_result_.mean_loss, theirs.cv_results_.sum(axis=0) / total)
    assert ours.alpha_ == theirs.alpha_
    assert_same_model(ours, theirs)


def test_ridge_by_folds_holds_the_classical_alpha_fixed(shape, weights):
    X, y = oracle.make_data(*shape)
    grid, w = np.geomspace(1e3, 0.1, 5), np.ones(len(y)) if weights is None else weights
    ours = sp.RidgeCV(grid, cv=KFold(3), standardize=False).fit(X, y, weights)
    for losses, (train, test) in zip(ours.cv_result_.fold_losses, KFold(3).split(X), strict=True):
        fits = [linear_model.Ridge(alpha).fit(X[train], y[train], w[train]) for alpha in grid]
        errors = [(y[test] - fit.predict(X[test])) ** 2 for fit in fits]
        assert_allclose(losses, np.average(errors, axis=1, weights=w[test]))
    assert_same_model(ours, linear_model.Ridge(ours.alpha_).fit(X, y, weights))


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("with_options", [False, True])
def test_leave_one_out_equals_n_refits_at_the_scales_of_all_rows(storage, with_options, shape):
    X, y = oracle.make_data(*shape, density=0.5)
    w, offset, factors = np.ones(len(y)), np.zeros(len(y)), np.ones(shape[1])
    if with_options:
        options = oracle.make_options(*shape)
        w, offset, factors = (options[key] for key in ("sample_weight", "offset", "penalty_factor"))
        factors[:2] = 0, np.inf
    fitted = sp.RidgeCV([100, 3, 0.01], penalty_factor=factors).fit(storage(X), y, w, offset)
    Z = X / oracle.Problem(X, y, sample_weight=w).scale
    errors = []
    for row in np.flatnonzero(w):
        rest = np.where(np.arange(len(y)) == row, 0, w)
        problem = oracle.Problem(
            Z, y, sample_weight=rest, offset=offset, penalty_factor=factors, standardize=False
        )
        fits = [oracle.ridge_solution(problem, alpha / rest.sum()) for alpha in fitted.alphas_]
        errors.append([problem.residuals(*fit)[row] ** 2 for fit in fits])
    expected = np.average(errors, axis=0, weights=w[w > 0])
    assert_allclose(fitted.cv_result_.mean_loss, expected, rtol=1e-6)


@pytest.mark.parametrize("cv", [None, 3])
def test_ridge_reports_its_spectrum(cv, shape, weights):
    X, y = oracle.make_data(*shape)
    fitted = sp.RidgeCV(cv=cv).fit(X, y, weights)
    root = np.ones(len(y)) if weights is None else np.sqrt(weights)
    Z = root[:, None] * StandardScaler().fit_transform(X, sample_weight=weights)
    singular = np.linalg.svd(Z, compute_uv=False)[: min(shape[0] - 1, shape[1])]
    assert_allclose(fitted.singular_values_, singular)
    assert_allclose(fitted.shrinkage_, singular**2 / (singular**2 + fitted.alpha_))
    hat = Z @ np.linalg.solve(Z.T @ Z + fitted.alpha_ * np.eye(shape[1]), Z.T)
    assert fitted.df_ == pytest.approx(np.trace(hat))


@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore:.*penalty:UserWarning")
@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
def test_logistic_regression_after_converting_the_penalty(l1_ratio, shape, weights):
    X, y = oracle.make_data(*shape, "binomial")
    X, alpha = (X - X.mean(axis=0)) / 3, 0.03
    total = len(y) if weights is None else weights.sum()
    theirs = linear_model.LogisticRegression(
        C=1 / (alpha * total), l1_ratio=l1_ratio, solver="saga", random_state=0, **TIGHT
    )
    if "penalty" in theirs.get_params():  # Older releases ignore l1_ratio without it.
        theirs.set_params(penalty="elasticnet")
    ours = sp.LogisticElasticNet(alpha, l1_ratio=l1_ratio, standardize=False, tol=1e-12)
    assert_same_model(ours.fit(X, y, weights), theirs.fit(X, y, weights), atol=1e-6)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_poisson_regressor(fit_intercept, shape, weights):
    X, y = oracle.make_data(*shape, "poisson")
    shared = {"alpha": 0.3, "fit_intercept": fit_intercept, "tol": 1e-12}
    theirs = linear_model.PoissonRegressor(solver="newton-cholesky", **shared).fit(X, y, weights)
    ours = sp.PoissonElasticNet(l1_ratio=0, standardize=False, **shared).fit(X, y, weights)
    assert_same_model(ours, theirs)
    assert ours.score(X, y, weights) == pytest.approx(theirs.score(X, y, weights))
