"""The estimators keep scikit-learn's conventions and are thin layers over the functions."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectFromModel
from sklearn.metrics import d2_tweedie_score, r2_score
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import oracle
import shrinkpath as sp

MANY_TARGETS = [sp.Ridge, sp.Lasso, sp.ElasticNet, sp.RidgeCV]
GAUSSIAN = [*MANY_TARGETS, sp.LassoCV, sp.ElasticNetCV, sp.ElasticNetIC]
FAMILY_OF = dict.fromkeys(GAUSSIAN, "gaussian") | {
    sp.LogisticElasticNet: "binomial",
    sp.LogisticElasticNetCV: "binomial",
    sp.PoissonElasticNet: "poisson",
    sp.PoissonElasticNetCV: "poisson",
}
CROSS_VALIDATED = [kind for kind in FAMILY_OF if kind.__name__.endswith("CV")]
every_estimator = pytest.mark.parametrize("kind", FAMILY_OF)


def data_for(kind, n=80, p=6):
    return oracle.make_data(n, p, FAMILY_OF[kind])


def with_folds(kind, **options):
    """RidgeCV's default, leave-one-out, takes neither bounds nor groups."""
    return kind(cv=4, **options) if kind in CROSS_VALIDATED else kind(**options)


@every_estimator
def test_scikit_learns_checks_pass(kind):
    results = check_estimator(kind(), on_skip=None, on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert not failed
    assert sum(result["status"] == "passed" for result in results) > 50


@every_estimator
def test_every_option_reaches_the_objective(kind):
    X, y = data_for(kind)
    options = oracle.make_options(*X.shape) | {"standardize": False, "fit_intercept": False}
    by_row = {name: options.pop(name) for name in ("sample_weight", "offset")}
    fitted = with_folds(kind, tol=1e-10, **options).fit(X, y, **by_row)
    model = fitted.model_
    problem = oracle.Problem(
        X, y, family=FAMILY_OF[kind], l1_ratio=model.l1_ratio, **options, **by_row
    )
    assert problem.violation(model.alpha, fitted.coef_.ravel(), fitted.intercept_) < 1e-6
    assert fitted.dual_gap_ <= 1e-10


@every_estimator
def test_positive_joins_the_bounds(kind):
    X, y = data_for(kind)
    positive = with_folds(kind, positive=True, bounds=(-1, {"x1": 0.01})).fit(X, y)
    assert_array_equal(positive.coef_, with_folds(kind, bounds=(0, {"x1": 0.01})).fit(X, y).coef_)
    assert with_folds(kind, positive=True).fit(X, y).coef_.min() == 0


@every_estimator
def test_in_a_pipeline_under_a_parallel_grid_search(kind):
    X, y = data_for(kind)
    pipeline = make_pipeline(StandardScaler(), kind())
    grid = {f"{kind.__name__.lower()}__fit_intercept": [False, True]}
    searches = [GridSearchCV(pipeline, grid, cv=2, n_jobs=n_jobs).fit(X, y) for n_jobs in (2, 1)]
    assert_allclose(*(search.cv_results_["mean_test_score"] for search in searches))
    assert_array_equal(*(search.predict(X) for search in searches))


@every_estimator
def test_clones_pickles_and_files_predict_the_same(kind, tmp_path):
    X, y = data_for(kind)
    fitted = kind().fit(X, y)
    assert_array_equal(clone(fitted).fit(X, y).predict(X), fitted.predict(X))
    assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict(X), fitted.predict(X))
    fitted.save(tmp_path / "model.json")
    mean = fitted.predict_proba(X)[:, 1] if FAMILY_OF[kind] == "binomial" else fitted.predict(X)
    assert_array_equal(sp.load(tmp_path / "model.json").predict(X), mean)
    with pytest.raises(NotFittedError):
        kind().save(tmp_path / "unfitted.json")


@every_estimator
def test_weights_offsets_and_groups_are_routed(kind):
    X, y = data_for(kind)
    options = oracle.make_options(*X.shape)
    scored = {name: options[name] for name in ("sample_weight", "offset")}
    given = scored | ({"groups": np.arange(len(y)) % 8} if kind in CROSS_VALIDATED else {})
    with sklearn.config_context(enable_metadata_routing=True):
        estimator = with_folds(kind).set_fit_request(**dict.fromkeys(given, True))
        estimator.set_score_request(sample_weight=True, offset=True)
        estimator.set_predict_request(offset=True)
        scores = cross_val_score(estimator, X, y, cv=KFold(2), params=given)
        piped = make_pipeline(estimator).fit(X, y, **given).predict(X, offset=given["offset"])
    assert_array_equal(piped, with_folds(kind).fit(X, y, **given).predict(X, given["offset"]))
    for score, (train, test) in zip(scores, KFold(2).split(X), strict=True):
        fitted = with_folds(kind).fit(X[train], y[train], **{k: v[train] for k, v in given.items()})
        assert score == fitted.score(X[test], y[test], **{k: v[test] for k, v in scored.items()})


@every_estimator
def test_frames_are_matched_by_name(kind):
    X, y = data_for(kind, p=3)
    frame = pd.DataFrame(X, columns=["a", "b", "c"]).assign(town=["x", "y"] * 40)
    fitted = kind(unknown_levels="ignore").fit(frame, y)
    assert fitted.feature_names_in_.tolist() == ["a", "b", "c", "town"]
    assert (fitted.n_features_in_, fitted.coef_.size) == (4, 5)
    assert_array_equal(fitted.predict(frame.iloc[:, ::-1].assign(extra=1)), fitted.predict(frame))
    assert len(fitted.predict(frame.assign(town="z"))) == len(y)
    with pytest.raises(ValueError, match="indexes"):
        fitted.score(frame, pd.Series(y)[::-1])
    assert not hasattr(fitted.fit(X, y), "feature_names_in_")


@pytest.mark.parametrize("kind", [sp.Lasso, sp.LogisticElasticNet])
def test_select_from_model_reads_the_coefficients(kind):
    X, y = data_for(kind, p=30)
    selector = SelectFromModel(kind(alpha=0.1), threshold=1e-12).fit(X, y)
    assert_array_equal(selector.get_support(), selector.estimator_.coef_.ravel() != 0)


@pytest.mark.parametrize("kind", [kind for kind in CROSS_VALIDATED if kind is not sp.RidgeCV])
@pytest.mark.parametrize("rule", ["min", "1se"])
def test_cross_validated_estimators_equal_the_function(kind, rule):
    X, y = data_for(kind)
    options = {"alphas": 15, "eps": 0.01, "cv": GroupKFold(3), "scoring": "mae", "max_nonzero": 5}
    ratios = {} if kind is sp.LassoCV else {"l1_ratio": [0.5, 0.9]}
    groups = np.arange(len(y)) % 7
    fitted = kind(rule=rule, **options, **ratios).fit(X, y, groups=groups)
    result = sp.cross_validate_path(
        X, y, family=FAMILY_OF[kind], groups=groups, **options, **ratios
    )
    model = result.select(rule)
    assert (fitted.alpha_, fitted.l1_ratio_) == (model.alpha, model.l1_ratio)
    assert_array_equal(fitted.coef_.ravel(), model.coef)
    assert_array_equal(fitted.alphas_, result.alphas)
    assert_array_equal(fitted.cv_result_.fold_losses, result.fold_losses)


def test_mse_path_exists_only_when_the_losses_are_squared_errors():
    X, y = data_for(sp.LassoCV)
    fitted = sp.LassoCV(cv=3).fit(X, y)
    assert_array_equal(fitted.mse_path_, fitted.cv_result_.fold_losses.T)
    assert not hasattr(fitted.set_params(scoring="mae").fit(X, y), "mse_path_")


@pytest.mark.parametrize("shape", [(80, 6), (30, 50)])
@pytest.mark.parametrize(
    "estimator", [*(kind() for kind in MANY_TARGETS), sp.RidgeCV(cv=3)], ids=repr
)
def test_each_target_is_fitted_as_if_alone(estimator, shape, tmp_path):
    X, y = oracle.make_data(*shape)
    Y = np.column_stack([y, 50 * np.sin(y), X[:, 0] + y])
    options = oracle.make_options(*shape)
    by_row = {name: options[name] for name in ("sample_weight", "offset")}
    if "alphas" in estimator.get_params():
        estimator.set_params(alphas=np.geomspace(1e-2, 1e4, 13))
    together = clone(estimator).fit(X, Y, **by_row)
    alone = [clone(estimator).fit(X, target, **by_row) for target in Y.T]
    for name in ("coef_", "intercept_", "alpha_", "df_", "shrinkage_"):
        if hasattr(alone[0], name):
            assert_allclose(getattr(together, name), [getattr(a, name) for a in alone], atol=1e-8)
    expected = np.column_stack([model.predict(X, options["offset"]) for model in together.model_])
    assert_allclose(together.predict(X, offset=options["offset"]), expected)
    with pytest.raises(ValueError, match="model_"):
        together.save(tmp_path / "model.json")


@pytest.mark.parametrize("kind", [sp.Lasso, sp.ElasticNet, sp.PoissonElasticNet])
def test_a_warm_start_saves_steps_and_changes_no_answer(kind):
    X, y = data_for(kind, 60, 200)
    warm = kind(alpha=0.03, warm_start=True, tol=1e-9).fit(X, y)
    cold_steps, cold_coef, earlier = warm.n_iter_, warm.coef_.copy(), warm.coef_
    assert warm.fit(X, y).n_iter_ < cold_steps
    for change in [{"alpha": 0.1}, {"positive": True}, {"penalty_factor": {"x0": np.inf}}]:
        warm.set_params(**change)
        assert_allclose(warm.fit(X, y).coef_, clone(warm).fit(X, y).coef_, atol=1e-5)
    assert_allclose(warm.fit(X[:, :9], y).coef_, clone(warm).fit(X[:, :9], y).coef_)
    assert_array_equal(earlier, cold_coef)


def test_ridge_keeps_the_classical_alpha_and_its_model_the_main_one():
    X, y = data_for(sp.Ridge)
    weights = np.full(len(y), 2.5)
    assert sp.Ridge(alpha=8).fit(X, y, weights).model_.alpha == pytest.approx(8 / 200)
    chosen = sp.RidgeCV(alphas=[0.3, 7.0]).fit(X, y, weights)
    assert chosen.alphas_.tolist() == [7.0, 0.3]
    assert chosen.model_.alpha == pytest.approx(chosen.alpha_ / 200)


def test_the_classifier_takes_text_labels_and_keeps_small_probabilities():
    X, y = data_for(sp.LogisticElasticNet)
    labels = np.where(y == 1, "yes", "no")
    fitted = sp.LogisticElasticNet().fit(X, labels)
    assert fitted.classes_.tolist() == ["no", "yes"]
    assert fitted.score(X, labels) == np.mean(fitted.predict(X) == labels) > 0.7
    far = fitted.decision_function(50 * X)
    assert_allclose(far, 50 * X @ fitted.coef_[0] + fitted.intercept_[0])
    expected = -np.logaddexp(0, np.column_stack([far, -far]))
    assert_allclose(fitted.predict_log_proba(50 * X), expected)
    assert_allclose(fitted.predict_proba(50 * X), np.exp(expected))


@pytest.mark.parametrize("kind", [sp.Ridge, sp.PoissonElasticNet])
def test_score_is_the_share_of_deviance_explained(kind):
    X, y = data_for(kind)
    weights, offset = np.linspace(1, 2, len(y)), np.linspace(-0.3, 0.3, len(y))
    fitted = kind().fit(X, y, offset=offset)
    prediction = fitted.predict(X, offset=offset)
    if kind is sp.Ridge:
        expected = r2_score(y, prediction, sample_weight=weights)
    else:
        expected = d2_tweedie_score(y, prediction, sample_weight=weights, power=1)
    assert fitted.score(X, y, weights, offset) == pytest.approx(expected)
    assert expected > 0.3
    with pytest.raises(ValueError, match="offset"):
        fitted.score(X, y)


@every_estimator
def test_missing_convergence_is_one_warning(kind):
    X, y = oracle.make_data(40, 60, FAMILY_OF[kind], correlation=0.9)
    estimator = with_folds(kind, max_iter=1, bounds=(-9, 9), tol=1e-12)
    if "alpha" in estimator.get_params():
        estimator.set_params(alpha=1e-3)
    with pytest.warns(sp.ConvergenceWarning) as caught:
        estimator.fit(X, np.column_stack([y, -y]) if kind in MANY_TARGETS else y)
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize(
    ("estimator", "error", "message"),
    [
        (sp.Lasso(alpha=-1), ValueError, "alpha must"),
        (sp.Ridge(alpha=np.nan), ValueError, "alpha must"),
        (sp.Lasso(alpha="1"), TypeError, "alpha must"),
        (sp.Lasso(alpha=[1, 2]), ValueError, "alpha must"),
        (sp.ElasticNet(l1_ratio=2), ValueError, "l1_ratio"),
        (sp.ElasticNet(l1_ratio=[0.1, 0.2]), TypeError, "l1_ratio"),
        (sp.Lasso(positive="yes"), TypeError, "positive"),
        (sp.Lasso(warm_start="no"), TypeError, "warm_start"),
        (sp.Lasso(positive=True, bounds=3), (TypeError, ValueError), "bounds"),
        (sp.Lasso(positive=True, bounds=(1, 2)), ValueError, "bounds"),
        (sp.LassoCV(rule="best"), ValueError, "rule"),
        (sp.RidgeCV(positive=True), ValueError, "cv=10"),
        (sp.RidgeCV(bounds=(-1, 1)), ValueError, "cv=10"),
        (sp.ElasticNetIC(criterion="cp"), ValueError, "criterion"),
        (sp.ElasticNetIC(noise_variance=0), ValueError, "noise_variance"),
        (sp.ElasticNetIC(noise_variance="1"), TypeError, "noise_variance"),
    ],
    ids=str,
)
def test_bad_parameters_are_named(estimator, error, message):
    with pytest.raises(error, match=message):
        estimator.fit(*oracle.make_data(30, 3))


def test_leave_one_out_refuses_groups():
    with pytest.raises(ValueError, match="groups"):
        sp.RidgeCV().fit(*oracle.make_data(30, 3), groups=np.arange(30) % 5)


@pytest.mark.parametrize("kind", GAUSSIAN)
def test_dask_input_gives_the_same_model_and_stays_lazy(kind):
    import dask.array as da

    X, y = data_for(kind)
    given = {"sample_weight": np.linspace(1, 3, len(y))}
    if kind in CROSS_VALIDATED:
        given["groups"] = np.arange(len(y)) % 4
    lazy_X, lazy_y = da.from_array(X, chunks=(25, -1)), da.from_array(y, chunks=25)
    lazy = {name: da.from_array(value, chunks=25) for name, value in given.items()}
    fitted = with_folds(kind).fit(lazy_X, lazy_y, **lazy)
    prediction = fitted.predict(lazy_X)
    assert isinstance(prediction, da.Array)
    assert_allclose(prediction.compute(), with_folds(kind).fit(X, y, **given).predict(X))
    with pytest.raises(TypeError, match="Dask"):
        fitted.score(lazy_X, lazy_y)
