"""Cross-validation equals explicit refits, however the folds are given."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import model_selection
from sklearn.model_selection import KFold

import oracle
import shrinkpath as sp


def refit_losses(X, y, folds, alphas, sample_weight=None, offset=None, **options):
    """Each fold's mean deviance, from a fit on a copy of its training rows."""
    weights = np.ones(len(y)) if sample_weight is None else sample_weight
    offset = np.zeros(len(y)) if offset is None else offset
    losses = []
    for train, test in folds:
        by_row = {"sample_weight": weights[train], "offset": offset[train]}
        path = sp.fit_path(X[train], y[train], alphas=alphas, **by_row, **options)
        eta = X[test] @ path.coefs.T + path.intercepts + offset[test, None]
        deviance = oracle.unit_deviance(y[test, None], eta, options.get("family", "gaussian"))
        losses.append(np.average(deviance, axis=0, weights=weights[test]))
    return np.array(losses)


def held_out_rows(n, **options):
    """The test rows of each fold, seen through a scoring function."""
    seen = []

    def record(y, _prediction, _weight):
        seen.append(tuple(sorted(int(row) for row in y)))
        return 0.0

    X, _ = oracle.make_data(n, 2)
    sp.cross_validate_path(X, np.arange(n), alphas=[1.0], scoring=record, n_jobs=1, **options)
    return sorted(set(seen))


@pytest.mark.parametrize("shape", [(600, 12), (50, 45), (40, 200)])
@pytest.mark.parametrize("family", oracle.FAMILIES)
@pytest.mark.parametrize("l1_ratio", [1, 0.5, 0])
@pytest.mark.parametrize("variant", ["plain", "options", "raw", "sparse"])
def test_fold_losses_equal_refits(shape, family, l1_ratio, variant):
    X, y = oracle.make_data(*shape, family, density=0.3 if variant == "sparse" else 1)
    options = {"family": family, "l1_ratio": l1_ratio, "tol": 1e-10}
    if variant == "options":
        options |= oracle.make_options(*shape)
    if variant == "raw":
        options |= {"standardize": False, "fit_intercept": False}
    stored = sparse.csr_array(X) if variant == "sparse" else X
    folds = list(KFold(4, shuffle=True, random_state=0).split(X))
    result = sp.cross_validate_path(stored, y, cv=folds, alphas=8, eps=0.01, **options)
    expected = refit_losses(X, y, folds, result.alphas, **options)
    assert_allclose(result.fold_losses, expected, rtol=1e-8 if family == "gaussian" else 1e-4)


@pytest.mark.parametrize("l1_ratio", [1, 0])
def test_fold_losses_keep_their_digits_when_the_fit_is_nearly_perfect(l1_ratio):
    X, y = oracle.make_data(2000, 10, noise=2e-6)
    folds, alphas = list(KFold(5).split(X)), np.geomspace(1, 1e-10, 11)
    result = sp.cross_validate_path(X, y, cv=folds, alphas=alphas, l1_ratio=l1_ratio)
    assert result.mean_loss.min() / y.var() < 2e-12
    expected = refit_losses(X, y, folds, alphas, l1_ratio=l1_ratio)
    assert_allclose(result.fold_losses, expected, rtol=1e-6)


@pytest.mark.parametrize("shape", [(300, 6), (30, 50)])
@pytest.mark.parametrize(
    "splitter",
    [
        model_selection.TimeSeriesSplit(3, gap=2),
        model_selection.RepeatedKFold(n_splits=3, n_repeats=2, random_state=0),
        model_selection.ShuffleSplit(4, train_size=0.5, test_size=0.3, random_state=0),
        model_selection.GroupKFold(3),
        model_selection.LeaveOneGroupOut(),
    ],
    ids=lambda splitter: type(splitter).__name__,
)
def test_any_scikit_learn_splitter(shape, splitter):
    X, y = oracle.make_data(*shape)
    groups = np.arange(len(y)) % 7 if "Group" in type(splitter).__name__ else None
    result = sp.cross_validate_path(X, y, cv=splitter, groups=groups, alphas=6)
    expected = refit_losses(X, y, splitter.split(X, y, groups), result.alphas)
    assert_allclose(result.fold_losses, expected, rtol=1e-8)


@pytest.mark.parametrize("shape", [(300, 6), (30, 50)])
def test_index_pairs_may_repeat_rows_and_come_from_a_generator(shape):
    X, y = oracle.make_data(*shape)
    draws = np.random.default_rng(0).integers(len(y), size=(3, len(y)))
    folds = [(train, np.setdiff1d(np.arange(len(y)), train)) for train in draws]
    result = sp.cross_validate_path(X, y, cv=iter(folds), alphas=6)
    assert_allclose(result.fold_losses, refit_losses(X, y, folds, result.alphas), rtol=1e-8)


def test_a_count_makes_even_shuffled_reproducible_folds():
    folds = held_out_rows(43, cv=5)
    assert sorted(row for fold in folds for row in fold) == list(range(43))
    assert sorted(map(len, folds)) == [8, 8, 9, 9, 9]
    assert all(fold[-1] - fold[0] >= len(fold) for fold in folds)
    assert folds == held_out_rows(43, cv=5)
    assert folds != held_out_rows(43, cv=5, random_state=1)


def test_groups_are_held_out_whole():
    groups = np.random.default_rng(0).choice(list("abcdefghi"), 60)
    folds = held_out_rows(60, cv=4, groups=groups)
    assert len(folds) == 4
    assert sorted(label for fold in folds for label in set(groups[list(fold)])) == list("abcdefghi")
    assert sum(map(len, folds)) == 60


def test_the_curve_and_both_choices_follow_from_the_fold_losses():
    X, y = oracle.make_data(103, 20, noise=3)
    weights = oracle.make_options(103, 20)["sample_weight"]
    result = sp.cross_validate_path(X, y, cv=KFold(5), sample_weight=weights)
    sizes = [weights[test].sum() for _, test in KFold(5).split(X)]
    mean = np.average(result.fold_losses, axis=0, weights=sizes)
    error = np.sqrt(np.average((result.fold_losses - mean) ** 2, axis=0, weights=sizes) / 4)
    assert_allclose(result.mean_loss, mean)
    assert_allclose(result.std_error, error)
    best = mean.argmin()
    assert result.alpha_min == result.alphas[best] == result.select("min").alpha
    assert result.alpha_1se == result.alphas[mean <= mean[best] + error[best]].max()
    assert result.select("1se").alpha == result.alpha_1se > result.alpha_min


@pytest.mark.parametrize("shape", [(200, 10), (40, 80)])
def test_several_l1_ratios_share_the_folds_and_the_best_wins(shape):
    X, y = oracle.make_data(*shape)
    ratios = [0, 0.3, 1]
    each = [sp.cross_validate_path(X, y, l1_ratio=ratio, alphas=20, cv=4) for ratio in ratios]
    best = min(each, key=lambda result: result.mean_loss.min())
    together = sp.cross_validate_path(X, y, l1_ratio=ratios, alphas=20, cv=4)
    assert together.l1_ratio == best.l1_ratio == together.select("min").l1_ratio
    assert_allclose(together.fold_losses, best.fold_losses)


def test_an_automatic_grid_is_extended_until_the_curve_turns_or_flattens():
    X, y = oracle.make_data(150, 12, correlation=0.999, noise=1e-4)
    plain = sp.fit_path(X, y, alphas=30)
    result = sp.cross_validate_path(X, y, alphas=30, cv=KFold(5))
    assert result.alpha_min < plain.alphas[-1]
    assert_allclose(result.alphas[: len(plain.alphas)], plain.alphas)
    folds = list(KFold(5).split(X))
    assert_allclose(result.fold_losses, refit_losses(X, y, folds, result.alphas), rtol=1e-6)
    assert result.mean_loss.min() < 1.05 * refit_losses(X, y, folds, [0]).mean()


def test_leave_one_out_extends_its_grid_too():
    X, y = oracle.make_data(150, 12, correlation=0.9999, noise=1e-4)
    best = sp.RidgeCV(np.geomspace(1e-14, 1, 100)).fit(X, y).cv_result_.mean_loss.min()
    assert sp.RidgeCV().fit(X, y).cv_result_.mean_loss.min() < 1.05 * best


@pytest.mark.parametrize("shape", [(60, 6), (20, 50)])
def test_leave_one_out_survives_a_row_that_only_an_unpenalized_column_explains(shape):
    X, y = oracle.make_data(*shape)
    X[:, 0] = np.arange(len(y)) == 0
    options = {"alphas": [100, 1, 0.01], "standardize": False}
    fitted = sp.RidgeCV(penalty_factor={"x0": 0}, **options).fit(X, y)
    others = sp.RidgeCV(**options).fit(X[1:, 1:], y[1:]).cv_result_.fold_losses
    assert_allclose(fitted.cv_result_.fold_losses[-len(others) :], others, rtol=1e-6)
    assert (fitted.cv_result_.mean_loss < 2 * y.var()).all()


def test_given_alphas_are_never_extended():
    X, y = oracle.make_data(150, 12, noise=1e-4)
    result = sp.cross_validate_path(X, y, alphas=[0.1, 1])
    assert_array_equal(result.alphas, [1, 0.1])
    assert result.alpha_min == 0.1


@pytest.mark.parametrize("shape", [(200, 15), (60, 100)])
@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_the_units_of_y_do_not_spoil_an_elastic_net(shape, unit):
    X, y = oracle.make_data(*shape, terms=shape[1])
    plain = sp.cross_validate_path(X, y, l1_ratio=0.5).mean_loss.min()
    scaled = sp.cross_validate_path(X, unit * y, l1_ratio=0.5).mean_loss.min()
    assert scaled / unit**2 == pytest.approx(plain, rel=0.25)


def test_every_fold_solves_the_alphas_that_max_nonzero_left():
    X, y = oracle.make_data(40, 100)
    result = sp.cross_validate_path(X, y, cv=KFold(4), max_nonzero=8)
    assert_array_equal(result.alphas, sp.fit_path(X, y, max_nonzero=8).alphas)
    assert_allclose(result.fold_losses, refit_losses(X, y, KFold(4).split(X), result.alphas))


def test_a_scoring_function_gets_y_the_prediction_and_the_weights():
    X, y = oracle.make_data(90, 5)
    options = oracle.make_options(90, 5) | {"alphas": [1, 0.1]}

    def absolute_error(y, prediction, weight):
        return np.average(np.abs(y - prediction), weights=weight)

    def squared_error(y, prediction, weight):
        return np.average((y - prediction) ** 2, weights=weight)

    for name, function in [("mae", absolute_error), ("deviance", squared_error)]:
        assert_allclose(
            sp.cross_validate_path(X, y, scoring=function, **options).fold_losses,
            sp.cross_validate_path(X, y, scoring=name, **options).fold_losses,
        )


def test_missing_convergence_in_many_folds_is_one_warning():
    X, y = oracle.make_data(40, 100, correlation=0.9)
    with pytest.warns(sp.ConvergenceWarning) as caught:
        result = sp.cross_validate_path(X, y, max_iter=1, alphas=10, l1_ratio=[0.5, 1])
    assert len(caught) == 1
    assert np.isfinite(result.fold_losses).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": 1}, "cv"),
        ({"cv": 21}, "rows"),
        ({"cv": 5, "groups": np.arange(20) % 4}, "groups"),
        ({"cv": 2, "groups": [0, 1]}, "groups"),
        ({"cv": []}, "cv"),
        ({"cv": [([0, 1, 2], [20]), ([3, 4], [5])]}, "cv|fold"),
        ({"cv": [([], [1]), ([3, 4], [5])]}, "cv|fold"),
        ({"scoring": "r2"}, "scoring"),
        ({"l1_ratio": []}, "l1_ratio"),
        ({"l1_ratio": [0.5, 2]}, "l1_ratio"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        sp.cross_validate_path(*oracle.make_data(20, 3), **options)
