"""Logistic and Poisson paths: hard data, labels, scorings and refusals."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold

import oracle
import shrinkpath as sp


def hard_data(case):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((400, 6))
    signal = X[:, 0] - X[:, 1]
    outlying = X.copy()
    outlying[0, 0] = 500
    return {
        "separable": (X, signal > 0, "binomial"),
        "separable but for ties": (np.round(X), np.round(X[:, 0]) + X[:, 1] / 9 > 0, "binomial"),
        "two events": (X, np.arange(400) < 2, "binomial"),
        "one event at the edge": (X, signal == signal.max(), "binomial"),
        "mislabelled outlier": (outlying, (signal > 0) & (np.arange(400) > 0), "binomial"),
        "huge counts": (X, rng.poisson(np.exp(22 + signal)), "poisson"),
        "counts of every size": (X, rng.poisson(np.exp(4 * signal)), "poisson"),
        "mostly zeros": (X, rng.poisson(np.exp(signal - 5)), "poisson"),
        "one count": (X, 1e6 * (np.arange(400) == 0), "poisson"),
        "tiny rates": (X, 1e-9 * rng.poisson(np.exp(signal)), "poisson"),
        "outlying row": (outlying, rng.poisson(np.exp(signal)), "poisson"),
    }[case]


@pytest.mark.parametrize("storage", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("l1_ratio", [1, 0.5, 0])
@pytest.mark.parametrize(
    "case",
    [
        "separable",
        "separable but for ties",
        "two events",
        "one event at the edge",
        "mislabelled outlier",
        "huge counts",
        "counts of every size",
        "mostly zeros",
        "one count",
        "tiny rates",
        "outlying row",
    ],
)
def test_hard_data_gets_finite_optimal_fits(case, l1_ratio, storage):
    X, y, family = hard_data(case)
    options = {"family": family, "l1_ratio": l1_ratio}
    problem = oracle.Problem(X, y, **options)
    path = sp.fit_path(storage(X), y, alphas=25, **options)
    oracle.assert_optimal(problem, path)
    oracle.assert_optimal(problem, sp.fit_path(storage(X), y, alphas=path.alphas[-1:], **options))


def test_an_automatic_path_ends_when_it_saturates_but_given_alphas_are_all_solved():
    X, y, family = hard_data("separable")
    automatic = sp.fit_path(X, y, family=family, eps=1e-9)
    assert len(automatic.alphas) < 100
    assert automatic.stop_reason
    assert automatic.deviance_explained[-1] > 0.99
    given = sp.fit_path(X, y, family=family, alphas=np.geomspace(0.1, 1e-8, 15))
    assert len(given.alphas) == 15
    assert given.stop_reason is None
    oracle.assert_optimal(oracle.Problem(X, y, family=family), given)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize("shift", [-40, 40])
def test_the_intercept_absorbs_a_distant_offset(family, shift):
    X, y = oracle.make_data(100, 5, family)
    options = {"family": family, "alphas": [0.1, 0.01], "tol": 1e-10}
    offset = np.linspace(-1, 1, 100)
    near = sp.fit_path(X, y, offset=offset, **options)
    far = sp.fit_path(X, y, offset=offset + shift, **options)
    assert_allclose(far.coefs, near.coefs, atol=1e-6)
    assert_allclose(far.intercepts + shift, near.intercepts, atol=1e-5)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_predictions_are_means_and_need_the_offset(family):
    X, y = oracle.make_data(100, 5, family)
    offset = np.linspace(-1, 1, 100)
    path = sp.fit_path(X, y, family=family, offset=offset, alphas=[0.1, 0.01])
    expected = oracle.mean_of(X @ path.coefs.T + path.intercepts + offset[:, None], family)
    assert_allclose(path.predict(X, offset=offset), expected)
    model = path.select(alpha=0.01)
    assert_allclose(model.predict(X, offset=offset), expected[:, 1])
    with pytest.raises(ValueError, match="offset"):
        model.predict(X)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_deviance_explained_is_against_the_null_model_with_the_offset(family):
    X, y = oracle.make_data(100, 5, family)
    options = oracle.make_options(100, 5) | {"family": family}
    path = sp.fit_path(X, y, alphas=8, **options)
    problem = oracle.Problem(X, y, **options)
    losses = np.array([problem.loss(*point[1:]) for point in oracle.points(path)])
    assert_allclose(path.deviance_explained, 1 - losses / losses[0], atol=1e-7)


@pytest.mark.parametrize("labels", [("ham", "spam"), (False, True), (-1, 1), (2.0, 7.0)])
def test_any_two_labels_are_coded_in_sorted_order(labels):
    X, y = oracle.make_data(80, 5, "binomial")
    y = 1 - y  # The larger label comes first.
    options = {"family": "binomial", "alphas": [0.02]}
    model = sp.fit_path(X, [labels[int(code)] for code in y], **options).select(alpha=0.02)
    assert tuple(model.classes) == labels
    assert_array_equal(model.coef, sp.fit_path(X, y, **options).coefs[0])


LOSSES = {
    "deviance": lambda y, mean, w: -2 * np.average(np.log(np.abs(1 - y - mean)), weights=w),
    "mae": lambda y, mean, w: np.average(np.abs(y - mean), weights=w),
    "error": lambda y, mean, w: np.average((mean > 0.5) != y, weights=w),
    "auc": lambda y, mean, w: 1 - roc_auc_score(y, mean, sample_weight=w),
}


@pytest.mark.parametrize("scoring", LOSSES)
def test_binomial_scorings_equal_their_definitions(scoring):
    X, y = oracle.make_data(150, 4, "binomial")
    X = np.round(X / 3)  # Tied predictions.
    weights = oracle.make_options(150, 4)["sample_weight"]
    options = {"family": "binomial", "alphas": [5, 0.05, 0.005], "tol": 1e-10}
    result = sp.cross_validate_path(
        X, y, cv=KFold(3), scoring=scoring, sample_weight=weights, **options
    )
    for losses, (train, test) in zip(result.fold_losses, KFold(3).split(X), strict=True):
        path = sp.fit_path(X[train], y[train], sample_weight=weights[train], **options)
        means = np.round(path.predict(X[test]).T, 12)
        expected = [LOSSES[scoring](y[test], mean, weights[test]) for mean in means]
        assert_allclose(losses, expected, rtol=1e-6)


@pytest.mark.parametrize("events", [3, 10, 30])
def test_binomial_folds_are_stratified_even_with_fewer_events_than_folds(events):
    X, _ = oracle.make_data(200, 4)
    y = np.arange(200) < events
    result = sp.cross_validate_path(
        X, y, family="binomial", alphas=[0.05], scoring=lambda y, _mean, _weight: y.sum()
    )
    held_out = result.fold_losses[:, 0]
    assert len(held_out) == 10
    assert held_out.sum() == events
    assert np.ptp(held_out) <= 1


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([1] * 6, {"family": "binomial"}, "class"),
        ([0, 1, 2] * 2, {"family": "binomial"}, "class"),
        ([0, 1] * 3, {"family": "binomial", "sample_weight": [1, 0] * 3}, "class"),
        ([0, 1, 2, -1, 0, 3], {"family": "poisson"}, "negative"),
        ([0, 1] * 3, {"family": "gamma"}, "family"),
    ],
)
def test_a_response_outside_the_family_is_refused(y, options, message):
    with pytest.raises(ValueError, match=message):
        sp.fit_path(np.arange(12.0).reshape(6, 2), y, **options)


def test_a_training_fold_that_lacks_a_class_is_refused():
    X, _ = oracle.make_data(30, 3)
    with pytest.raises(ValueError, match=r"(?s)fold.*class|class.*fold"):
        sp.cross_validate_path(X, np.arange(30) < 5, family="binomial", cv=KFold(3))


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
@pytest.mark.parametrize("scoring", ["auc", "error"])
def test_class_scorings_need_the_binomial_family(family, scoring):
    X, y = oracle.make_data(30, 3, family)
    with pytest.raises(ValueError, match="scoring"):
        sp.cross_validate_path(X, y, family=family, scoring=scoring)
