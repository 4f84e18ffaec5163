"""Predicting from results, selecting models, and the tables that they print."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse, special

import shrinkpath as sp
from shrinkpath._results.curve import mean_and_error

MEANS = {"gaussian": lambda eta: eta, "binomial": special.expit, "poisson": np.exp}
STORAGES = {
    "float64": np.asarray,
    "column-major": np.asfortranarray,
    "float32": lambda X: X.astype(np.float32),
    "int8": lambda X: X.astype(np.int8),
    "sparse": sparse.csr_array,
}


def problem(family="gaussian", n_features=6):
    """X holds small integers, so that every storage has the same values."""
    rng = np.random.default_rng(0)
    X = rng.integers(-2, 3, size=(120, n_features)).astype(float)
    mean = MEANS[family](X[:, :3] @ [0.8, -0.5, 0.3])
    draw = {
        "gaussian": rng.normal,
        "binomial": lambda p: rng.binomial(1, p),
        "poisson": rng.poisson,
    }
    return X, draw[family](mean)


def curve_of(fold_losses):
    path = sp.fit_path(*problem(), alphas=[1, 0.5, 0.25, 0.125])
    losses = np.array(fold_losses, dtype=float)
    return sp.CVResult(path, losses, np.ones(len(losses)), [], "deviance")


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("family", MEANS)
def test_predictions_are_the_mean_at_the_linear_predictor(family, storage):
    X, y = problem(family)
    offset = np.linspace(-1, 1, len(y))
    path = sp.fit_path(X, y, family=family, offset=offset, alphas=8, eps=0.2)
    eta = X @ path.coefs.T + path.intercepts + offset[:, None]
    stored, model = STORAGES[storage](X), path.select(alpha=path.alphas[5])
    np.testing.assert_allclose(path.predict(stored, offset), MEANS[family](eta), atol=1e-12)
    np.testing.assert_allclose(model.predict(stored, offset), MEANS[family](eta[:, 5]), atol=1e-12)
    np.testing.assert_allclose(model.linear_predictor(stored, offset), eta[:, 5], atol=1e-12)


@pytest.mark.parametrize("storage", ["float64", "column-major", "float32", "sparse"])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("alpha", [0.3, 100])
def test_a_bad_value_is_an_error_even_where_its_coefficient_is_zero(storage, bad, alpha):
    X, y = problem()
    path = sp.fit_path(X, y, alphas=[alpha])
    assert path.coefs[0, 4] == 0
    X[7, 4] = bad
    for result in (path, path.select(alpha=alpha)):
        with pytest.raises(ValueError, match=r"(?=.*row 7)(?=.*column 4)"):
            result.predict(STORAGES[storage](X))


def test_a_path_with_no_terms_predicts_the_mean():
    X, y = problem()
    np.testing.assert_allclose(sp.fit_path(X, y, alphas=[100, 50]).predict(X), y.mean())


def test_an_overflowing_prediction_is_an_error():
    X, y = problem()
    model = sp.fit_path(X, 1e10 * y, alphas=[0]).select(alpha=0)
    X[3, 0] = 1e308
    with pytest.raises(ValueError, match=r"row 3 .* too large"):
        model.predict(X)


def test_an_offset_is_needed_exactly_when_the_fit_had_one():
    X, y = problem()
    with pytest.raises(ValueError, match="offset is required"):
        sp.fit_path(X, y, offset=X[:, 0]).select(max_nonzero=2).predict(X)
    with pytest.raises(ValueError, match="fitted without"):
        sp.fit_path(X, y).predict(X, offset=X[:, 0])


def test_predict_can_override_unknown_levels():
    frame = pd.DataFrame({"town": ["a", "b"] * 10, "size": np.arange(20.0)})
    y = frame["size"] + 5 * (frame["town"] == "a")
    model = sp.fit_path(frame, y, alphas=[0.1]).select(alpha=0.1)
    new = pd.DataFrame({"size": [2.0], "town": ["c"]})
    with pytest.raises(ValueError, match="unknown_levels"):
        model.predict(new)
    with pytest.raises(ValueError, match="'skip'"):
        model.predict(frame, unknown_levels="skip")
    expected = model.intercept + 2 * model.coef[model.feature_names.index("size")]
    assert model.predict(new, unknown_levels="ignore") == pytest.approx([expected])


def test_the_views_of_the_coefficients_agree():
    path = sp.fit_path(*problem())
    np.testing.assert_array_equal(path.sparse_coefs.toarray(), path.coefs)
    np.testing.assert_array_equal(path.n_nonzero, np.count_nonzero(path.coefs, axis=1))


def test_an_alpha_off_the_path_is_refused_with_the_way_to_solve_it():
    path = sp.fit_path(*problem(), alphas=[0.3, 0.1])
    assert path.select(alpha=0.1 + 0.2).alpha == 0.3
    for alpha in (0.2, 0.3001, 5.0, 0.0):
        with pytest.raises(ValueError, match=rf"alphas=\[{alpha}\]"):
            path.select(alpha=alpha)


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({}, ValueError),
        ({"alpha": 0.3, "max_nonzero": 2}, ValueError),
        ({"alpha": np.nan}, ValueError),
        ({"alpha": np.inf}, ValueError),
        ({"alpha": "min"}, TypeError),
        ({"max_nonzero": 0}, ValueError),
        ({"max_nonzero": 2.5}, TypeError),
    ],
)
def test_bad_selections_name_the_argument(arguments, error):
    with pytest.raises(error, match=next(iter(arguments), "alpha")):
        sp.fit_path(*problem(), alphas=[0.3, 0.1]).select(**arguments)


def test_max_nonzero_selects_the_least_penalized_model_of_that_size():
    path = sp.fit_path(*problem())
    model = path.select(max_nonzero=2)
    assert np.count_nonzero(model.coef) == 2
    assert (path.n_nonzero[path.alphas < model.alpha] > 2).all()


def test_a_model_can_be_taken_by_index():
    path = sp.fit_path(*problem(), alphas=3)
    np.testing.assert_array_equal(path.model(-1).coef, path.coefs[2])
    with pytest.raises(IndexError, match="3 alphas"):
        path.model(3)


def test_a_model_shares_no_array_with_its_path():
    path = sp.fit_path(*problem("binomial"), family="binomial")
    model = path.select(max_nonzero=3)

    def arrays(*owners):
        return [v for owner in owners for v in vars(owner).values() if isinstance(v, np.ndarray)]

    theirs = [path.coefs, *arrays(path.setting, path.solutions)]
    assert not any(np.shares_memory(a, b) for a in arrays(model, model.setting) for b in theirs)


def test_results_pickle():
    X, y = problem()
    frame = pd.DataFrame(X).add_prefix("c").assign(kind=["a", "b", "c"] * 40)
    result = sp.cross_validate_path(frame, y, scoring=lambda y, p, w: np.average(abs(y - p)))
    copy = pickle.loads(pickle.dumps(result))
    assert repr(copy) == repr(result)
    np.testing.assert_array_equal(copy.path.predict(frame), result.path.predict(frame))
    assert pickle.loads(pickle.dumps(copy.select())).to_json() == result.select().to_json()


def test_the_one_standard_error_rule():
    result = curve_of([[1.3, 1.11, at_minimum, 1.05] for at_minimum in (0.8, 1, 1.2)])
    assert result.std_error[2] == pytest.approx(0.1155, abs=5e-5)
    assert (result.select("min").alpha, result.select("1se").alpha) == (0.25, 0.5)
    with pytest.raises(ValueError, match="rule"):
        result.select("best")


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_loss_that_is_not_finite_never_wins_and_ties_go_to_the_larger_alpha(bad):
    result = curve_of([[bad, 2, 2, 0], [0, 2, 2, bad]])
    assert result.alpha_min == result.alpha_1se == 0.5
    with pytest.raises(ValueError, match="not finite at any alpha"):
        curve_of([[bad] * 4, [1] * 4])


def test_losses_near_the_largest_float_still_choose():
    result = curve_of([[np.inf, 1.79e308, 1.79e308, 1.79e308], [1, 1.7e308, 1e308, 1.5e308]])
    assert (result.alpha_min, result.alpha_1se) == (0.25, 0.5)


@pytest.mark.parametrize("unit", [1e-300, 1, 1e300])
def test_the_curve_weighs_folds_in_any_units(unit):
    losses = unit * np.array([[1.0], [3.0], [np.nan]])
    mean, error = mean_and_error(losses, np.array([3.0, 1.0, 0.0]))
    np.testing.assert_allclose([mean[0] / unit, error[0] / unit], [1.5, np.sqrt(0.75)])


def test_the_coefficient_table_against_explicit_refits():
    X, y = problem(n_features=12)
    frame = pd.DataFrame(X).add_prefix("c")
    folds = [(np.flatnonzero(np.arange(120) % 4 != k), np.arange(k, 120, 4)) for k in range(4)]
    options = {"alphas": [0.08], "penalty_factor": {"c5": 0}}
    model = sp.cross_validate_path(frame, y, cv=folds, **options).select()
    refits = [sp.fit_path(frame.iloc[rows], y[rows], **options).coefs[0] for rows, _ in folds]
    shares = np.mean(np.array(refits) != 0, axis=0)
    assert ((shares > 0) & (shares < 1)).any()
    for table in (pd.DataFrame(model.coef_table()), pl.DataFrame(model.coef_table())):
        assert list(table["term"]) == list(frame)
        np.testing.assert_array_equal(table["coef"], model.coef)
        np.testing.assert_allclose(table["standardized"], model.coef * X.std(axis=0))
        np.testing.assert_array_equal(table["penalized"], np.arange(12) != 5)
        np.testing.assert_array_equal(table["fold_share"], shares)
    assert model.coef_table(nonzero=True)["term"] == list(frame.columns[model.coef != 0])


def test_printed_results_are_short_and_lead_with_the_largest_terms():
    result = sp.cross_validate_path(*problem(n_features=500), l1_ratio=0, cv=3)
    model = result.select()
    assert all(len(repr(shown).splitlines()) < 18 for shown in (result, result.path, model))
    assert f"{result.alpha_1se:.4g}" in repr(result)
    assert repr(model).splitlines()[2].startswith("x0 ")
    assert repr(model).endswith("and 488 smaller terms")
    assert repr(model.coef_table()).endswith("and 440 smaller terms")


def test_printed_results_say_when_they_did_not_converge():
    X, y = problem("poisson")
    with pytest.warns(sp.ConvergenceWarning):
        path = sp.fit_path(X, y, family="poisson", alphas=[1e-3], max_iter=1)
    assert "NOT CONVERGED" in repr(path)
    assert "NOT CONVERGED" in repr(path.select(alpha=1e-3))


def test_names_cannot_break_a_printed_table():
    names = ["two\nlines", "\x1b[2J", "{0} %s", "身長"]
    X, y = problem(n_features=4)
    table = sp.fit_path(pd.DataFrame(X, columns=names), y).select(max_nonzero=4).coef_table()
    assert table["term"] == names
    lines = str(table).splitlines()
    shown = [line.split("  ")[0] for line in lines]
    assert shown == ["term", r"two\nlines", r"\x1b[2J", "{0} %s", "身長"]
    assert len(lines[4]) == len(lines[3]) - 2
