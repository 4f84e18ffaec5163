"""pandas, polars and pyarrow frames: names, types and categories."""

from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import cross_val_score

import shrinkpath as sp
from oracle import Problem, assert_optimal
from shrinkpath._input import read_design
from shrinkpath._types import SparseColumns

LIBRARIES = {
    "pandas": pd.DataFrame,
    "pandas objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "pyarrow": pa.table,
    "pyarrow batch": pa.record_batch,
}
FEATURES = ["area", "town[Ash]", "town[Elm]", "town[Oak]", "year", "pool"]


@pytest.fixture(params=LIBRARIES)
def frame(request):
    return LIBRARIES[request.param]


def houses(n=120):
    """Columns as lists, a price, and the features written out."""
    rng = np.random.default_rng(0)
    town = rng.choice(["Oak", "Ash", "Elm"], n, p=[0.6, 0.3, 0.1])
    area, year, pool = rng.uniform(50, 200, n), rng.integers(1900, 2020, n), rng.random(n) < 0.3
    X = np.column_stack([area, town[:, None] == ["Ash", "Elm", "Oak"], year, pool])
    y = X @ [0.02, 1, -1, 0, 0.01, 0.5] + rng.normal(0, 0.2, n)
    columns = {"area": area, "town": town, "year": year, "pool": pool}
    return {name: values.tolist() for name, values in columns.items()}, y, X


def fit(X, y, **options):
    return sp.fit_path(X, y, l1_ratio=0.5, alphas=[0.01], **options).select(alpha=0.01)


@pytest.mark.parametrize("n", [120, 2500])
def test_categories_become_indicators_of_scale_one_half(frame, n):
    columns, y, X = houses(n)
    path = sp.fit_path(frame(columns), y, l1_ratio=0.5, alphas=10)
    assert path.feature_names == FEATURES
    problem = Problem(X, y, l1_ratio=0.5)
    problem.scale[1:4] = 0.5
    assert_optimal(problem, path)
    assert_allclose(path.predict(frame(columns)), X @ path.coefs.T + path.intercepts)


@pytest.mark.parametrize("n", [120, 2500])
def test_levels_are_those_that_occur_in_one_order_for_every_categorical_type(n):
    columns, y, _ = houses(n)
    declared = ["Oak", "Unused", "Elm", "Ash"]
    categorical = pd.DataFrame(columns).astype({"town": pd.CategoricalDtype(declared)})
    table = pa.table(categorical)
    expected = fit(pd.DataFrame(columns), y)
    for X in [
        categorical,
        table,
        pa.concat_tables([table[:7], table[7:]]),
        pl.DataFrame(columns).cast({"town": pl.Enum(declared)}),
        pl.DataFrame(columns).cast({"town": pl.Categorical}),
        pa.table(pl.DataFrame(columns).cast({"town": pl.Categorical})),
    ]:
        model = fit(X, y)
        assert model.feature_names == FEATURES
        assert_array_equal(model.coef, expected.coef)
        assert_array_equal(expected.predict(X), model.predict(pl.DataFrame(columns)))


def test_integer_levels_sort_by_value_and_match_any_spelling(frame):
    model = fit(pd.DataFrame({"rooms": pd.Categorical([10, 2, 9] * 4)}), [3.0, 1, 2] * 4)
    assert model.feature_names == ["rooms[2]", "rooms[9]", "rooms[10]"]
    for rooms in [10, 2], [10.0, 2.0], ["10", "2"]:
        assert_allclose(model.predict(frame({"rooms": rooms})), [3, 1], atol=0.05)


def test_predicting_matches_columns_by_name_and_ignores_the_rest(frame):
    columns, y, X = houses()
    model = fit(pd.DataFrame(columns), y)
    extras = {"sold": [date(2020, 1, 1)] * len(y), "note": [None] * len(y), "tags": [[1]] * len(y)}
    shuffled = extras | dict(reversed(columns.items()))
    expected = X @ model.coef + model.intercept
    assert_allclose(model.predict(frame(shuffled)), expected)
    one_row = {name: values[5:6] for name, values in shuffled.items()}
    assert_allclose(model.predict(frame(one_row)), expected[5:6])
    assert model.predict(frame(shuffled)[:0]).shape == (0,)


def test_a_missing_or_retyped_column_is_named(frame):
    columns, y, _ = houses()
    model = fit(frame(columns), y)
    with pytest.raises(TypeError, match="'area'"):
        model.predict(frame(columns | {"area": columns["town"]}))
    del columns["year"]
    with pytest.raises(ValueError, match=r"missing columns.*'year'"):
        model.predict(frame(columns))


def test_an_unseen_level_is_an_error_or_sets_no_indicator(frame):
    columns, y, X = houses()
    strict = fit(frame(columns), y)
    lenient = fit(frame(columns), y, unknown_levels="ignore")
    columns["town"][3], X[3, 1:4] = "Yew", 0
    with pytest.raises(ValueError, match=r"""'town'.*'Yew' in row 3.*unknown_levels="ignore\""""):
        strict.predict(frame(columns))
    expected = X @ strict.coef + strict.intercept
    assert_allclose(lenient.predict(frame(columns)), expected)
    assert_allclose(strict.predict(frame(columns), unknown_levels="ignore"), expected)


def test_cross_val_score_survives_a_level_seen_once():
    columns, y, _ = houses()
    columns["town"][0] = "Yew"
    estimator = sp.Lasso(0.01, unknown_levels="ignore")
    assert cross_val_score(estimator, pd.DataFrame(columns), y, error_score="raise").min() > 0.8


def test_options_by_name_cover_a_columns_levels(frame):
    columns, y, _ = houses()
    X = frame(columns)
    by_name = fit(X, y, penalty_factor={"town[Elm]": 3, "town": 2}, bounds=({"town": 0}, np.inf))
    lower = [-np.inf, 0, 0, 0, -np.inf, -np.inf]
    by_feature = fit(X, y, penalty_factor=[1, 2, 3, 2, 1, 1], bounds=(lower, np.inf))
    assert_array_equal(by_name.coef, by_feature.coef)
    for factors in {"town": np.inf}, [1, np.inf, 1, 1], pd.Series({"town": np.inf, "area": 1}):
        assert_array_equal(fit(X, y, penalty_factor=factors).coef != 0, [1, 0, 0, 0, 1, 1])
    with pytest.raises(ValueError, match=r"penalty_factor.*'towns'; did you mean 'town'"):
        fit(X, y, penalty_factor={"towns": 0})


def test_groups_and_y_may_be_series_of_any_library():
    columns, y, _ = houses()
    results = []
    for library in pd.DataFrame, pl.DataFrame, pa.table:
        estimator = sp.ElasticNetCV(penalty_factor={"year": 0}, rule="1se", cv=3)
        X = library(columns)
        results.append(estimator.fit(X, library({"y": y})["y"], groups=X["town"]).coef_)
    assert results[0][4] != 0
    assert_array_equal(results[1:], results[:2])


@pytest.mark.parametrize("n", [120, 2500])
@pytest.mark.parametrize("name", ["area", "town", "year", "pool"])
def test_a_missing_value_is_located(frame, name, n):
    columns, y, _ = houses(n)
    model = fit(frame(columns), y)
    columns[name][7] = None
    with pytest.raises(ValueError, match=rf"missing value.* column '{name}', row 7"):
        fit(frame(columns), y)
    with pytest.raises(ValueError, match=rf"missing value.* column '{name}', row 0"):
        model.predict(frame({name: values[7:8] for name, values in columns.items()}))


@pytest.mark.parametrize(
    "values", [["1,5", "2,25"], [" 12", "7"], ["$1,200", "$90"], ["3.5", "?"], ["1e3", "-4%"]]
)
def test_text_that_looks_like_numbers_is_refused(frame, values):
    with pytest.raises(ValueError, match=r"'price'.*looks like numbers"):
        fit(frame({"price": values * 5}), np.arange(10))


def test_row_identifiers_are_refused_unless_declared_categorical(frame):
    columns, y, _ = houses()
    columns["owner"] = [f"person {row}" for row in range(len(y))]
    with pytest.raises(ValueError, match=r"'owner'.*row identifiers"):
        fit(frame(columns), y)
    declared = pd.DataFrame(columns).astype({"owner": "category"})
    assert len(fit(declared, y).coef) == len(FEATURES) + len(y)


def test_text_with_a_few_numbers_is_a_category(frame):
    model = fit(frame({"doors": ["5more", "4", "2"] * 3}), np.arange(9))
    assert model.feature_names == ["doors[2]", "doors[4]", "doors[5more]"]


def test_many_levels_stay_sparse(frame):
    rng = np.random.default_rng(0)
    shop = rng.permutation(np.arange(900) % 300)
    sale = rng.normal(size=900) * (rng.random(900) < 0.7)
    columns = {"shop": [f"s{code:03}" for code in shop], "sale": sale.tolist()}
    X = np.column_stack([np.eye(300)[shop], sale])
    y = X @ rng.normal(size=301) + rng.normal(size=900)
    assert isinstance(read_design(frame(columns))[0], SparseColumns)
    path = sp.fit_path(frame(columns), y, alphas=5, standardize=False, unknown_levels="ignore")
    assert_optimal(Problem(X, y, standardize=False), path)
    columns["shop"][4], X[4, :300] = "new", 0
    assert_allclose(path.predict(frame(columns)), X @ path.coefs.T + path.intercepts)


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
def test_small_integers_stay_small_beside_categories(library):
    genotypes = np.array([0, 1, 2, -1], np.int8)
    matrix, _ = read_design(library({"g": genotypes, "sex": list("fmmf"), "b": genotypes > 0}))
    assert matrix.dtype == np.int8
    assert_array_equal(matrix.T, [genotypes, [1, 0, 0, 1], [0, 1, 1, 0], [0, 1, 1, 0]])


def test_mixed_types_keep_their_values(frame):
    columns = {"signed": np.int8([-100, 1]), "unsigned": np.uint8([200, 1])}
    assert_array_equal(read_design(frame(columns))[0], [[-100, 200], [1, 1]])
    columns = {"single": np.float32([0.5, 1]), "long": [2**40 + 1, 1]}
    columns["money"] = [Decimal("1.25"), Decimal("2.50")]
    assert_array_equal(read_design(frame(columns))[0], [[0.5, 2**40 + 1, 1.25], [1, 1, 2.5]])


def test_a_pandas_frame_of_floats_is_not_copied():
    X = pd.DataFrame(np.ones((5, 3)), columns=list("abc"))
    assert np.shares_memory(read_design(X)[0], X.to_numpy())


@pytest.mark.parametrize("width", [3, 300])
def test_sparse_pandas_columns_equal_dense_ones(width):
    codes = np.arange(600) % width
    X = pd.get_dummies(codes, sparse=True).assign(trend=np.arange(600.0))
    X["gaps"] = pd.arrays.SparseArray(codes % 2 + 1.0, fill_value=1.0)
    assert isinstance(read_design(X)[0], SparseColumns)
    y = codes + np.sin(np.arange(600))
    assert_allclose(fit(X, y).coef, fit(X.to_numpy(float), y).coef, atol=1e-7)


def test_names_that_are_not_text_still_match_by_name():
    _, y, X = houses()
    numbered = pd.DataFrame(X)
    model = fit(numbered, y, penalty_factor={0: np.inf})
    assert model.feature_names == list("012345")
    assert model.coef[0] == 0
    assert_allclose(model.predict(numbered.iloc[:, ::-1]), model.predict(X))


@pytest.mark.parametrize("name", ["", "index", "collect", "column_names", "^a.*$", "*", "größe"])
def test_any_text_is_a_name(frame, name):
    columns = {name: ["x", "y", "y"], "other": [1.0, 2.0, 4.0], name + name + "!": [0, 1, 0]}
    model = fit(frame(columns), [1, 2, 3])
    assert model.feature_names == [f"{name}[x]", f"{name}[y]", "other", name + name + "!"]
    assert_allclose(model.predict(frame(dict(reversed(columns.items())))), [1, 2, 3], atol=0.05)


def test_a_bare_array_is_matched_by_position_unless_there_are_categories(frame):
    columns, y, X = houses()
    with pytest.raises(TypeError, match=r"must be a data frame.*'town'"):
        fit(frame(columns), y).predict(X)
    numeric = frame({"area": columns["area"], "year": columns["year"]})
    assert_allclose(fit(numeric, y).predict(X[:, [0, 4]]), fit(X[:, [0, 4]], y).predict(numeric))


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        (pd.DataFrame(np.eye(2), columns=["a", "a"]), ValueError, "duplicate column names: 'a'"),
        (pd.DataFrame(np.eye(2), columns=[1, "1"]), ValueError, "duplicate column names: '1'"),
        (pa.table([[1, 2], [3, 4]], names=["a", "a"]), ValueError, "duplicate column names: 'a'"),
        (pl.DataFrame({"a": ["x", "y"], "a[x]": [1, 2]}), ValueError, r"duplicate.*'a\[x\]'"),
        (pd.DataFrame({"a": [1j, 2]}), ValueError, "Complex.*'a'"),
        (pd.DataFrame({"a": pd.to_datetime([1, 2])}), TypeError, "'a'.*dates"),
        (pd.DataFrame({"a": pd.to_timedelta([1, 2])}), TypeError, "'a'.*dates"),
        (pd.DataFrame({"a": pd.period_range("2020", periods=2)}), TypeError, "'a'.*Period"),
        (pd.DataFrame({"a": [date(2020, 1, 1)] * 2}), TypeError, "'a'.*date"),
        (pd.DataFrame({"a": [1.5, "x"]}), TypeError, "'a'.*'x'.*row 1"),
        (pd.DataFrame({"a": ["x", [1]]}), TypeError, "'a'"),
        (pl.DataFrame({"a": [date(2020, 1, 1)] * 2}), TypeError, "'a'.*dates"),
        (pl.DataFrame({"a": [[1], [2]]}), TypeError, "'a'.*List"),
        (pl.LazyFrame({"a": [1, 2]}), TypeError, "collect"),
        (pd.DataFrame(index=range(2)), ValueError, "0 feature"),
        (pl.DataFrame(schema={"a": pl.String}), ValueError, "0 sample"),
    ],
)
def test_unusable_frames_are_refused(X, error, message):
    with pytest.raises(error, match=message):
        sp.fit_path(X, [1.0, 2.0])
