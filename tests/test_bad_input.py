"""Input that must get an error which names the cause."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import shrinkpath as sp
from oracle import make_data

X, y = make_data(12, 3)
labels = np.arange(12) % 2
ROWS = np.arange(12)

CALLS = {
    "lasso": sp.fit_path,
    "ridge": lambda *data, **options: sp.fit_path(*data, l1_ratio=0, **options),
    "poisson": lambda *data, **options: sp.fit_path(*data, family="poisson", **options),
    "cross-validation": lambda *data, **options: sp.cross_validate_path(*data, cv=3, **options),
    "estimator": lambda *data, **options: sp.Lasso().fit(*data, **options),
    "leave-one-out": lambda *data, **options: sp.RidgeCV().fit(*data, **options),
}


@pytest.fixture(params=CALLS)
def call(request):
    return CALLS[request.param]


def changed(array, index, value, dtype=float):
    array = np.array(array, dtype)
    array[index] = value
    return array


@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (np.inf, "inf"), (-np.inf, "inf")])
@pytest.mark.parametrize("store", [np.array, np.float32, sparse.csr_array])
@pytest.mark.parametrize("width", [3, 40])
def test_a_value_of_x_that_is_not_finite_is_located(call, value, word, store, width):
    bad = changed(make_data(12, width)[0], (7, 2), value)
    with pytest.raises(ValueError, match=f"X contains.*{word}.* column 2, row 7"):
        call(store(bad), labels)


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_nan_is_refused_even_where_it_would_not_count(store):
    bad = store(changed(X, (7, 2), np.nan))
    with pytest.raises(ValueError, match="column 2, row 7"):
        sp.fit_path(bad, y, sample_weight=ROWS != 7)
    with pytest.raises(ValueError, match="column 2, row 7"):
        sp.fit_path(bad, y, penalty_factor=[1, 1, np.inf])
    path = sp.fit_path(X, y, alphas=[1e9])
    for fitted in path, path.select(alpha=1e9):
        with pytest.raises(ValueError, match="column 2, row 7"):
            fitted.predict(bad)


@pytest.mark.parametrize("argument", ["y", "sample_weight", "offset"])
@pytest.mark.parametrize(
    ("vector", "message"),
    [
        (changed(labels, 4, np.nan), r"missing value \(NaN\) in row 4"),
        (changed(labels, 4, np.inf), "infinity in row 4"),
        (changed(labels, 4, None, object), "missing value.* row 4"),
        (pd.Series(changed(labels, 4, None, object), dtype="Int64"), "missing value.* row 4"),
        (pd.Series(changed(labels, 4, None, object), dtype="boolean"), "missing value.* row 4"),
        (pl.Series([1] * 4 + [None] * 8), "missing value.* row 4"),
        (np.ma.masked_array(labels, ROWS == 4), "masked value in row 4"),
        (labels[:-1], "12 rows.* 11"),
        (np.ones((12, 1, 2)), "1d array"),
    ],
)
def test_a_bad_vector_is_named(call, argument, vector, message):
    arguments = {"y": labels, argument: vector}
    with pytest.raises(ValueError, match=f"{argument}.*{message}"):
        call(X, arguments.pop("y"), **arguments)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (changed(labels, 3, -1), "sample_weight must not be negative.* row 3"),
        (np.zeros(12), "sample_weight is all zero"),
        (np.full(12, 1e308), "sample_weight overflows"),
    ],
)
def test_bad_weights(call, weights, message):
    with pytest.raises(ValueError, match=message):
        call(X, labels, sample_weight=weights)


@pytest.mark.parametrize(
    ("bad", "error", "message"),
    [
        (X[:0], ValueError, "0 sample"),
        (X[:, :0], ValueError, "0 feature"),
        (sparse.csr_array((12, 0)), ValueError, "0 feature"),
        (X[:, 0], ValueError, "Reshape your data"),
        (sparse.coo_array(X[:, 0]), ValueError, "Reshape your data"),
        (X[None], ValueError, "two dimensions"),
        ([[1, 2], [3]], ValueError, "X is not a rectangular"),
        (X + 1j, ValueError, "Complex data"),
        (sparse.csr_array(X + 1j), ValueError, "Complex data"),
        (changed(X, (7, 2), 1j, object), ValueError, "Complex data.* column 2, row 7"),
        (changed(X, (7, 2), None, object), ValueError, "missing value.* column 2, row 7"),
        (changed(X, (7, 2), 10**400, object), ValueError, "too large"),
        (changed(X, (7, 2), "1.5", object), TypeError, "'1.5'.* column 2, row 7"),
        (np.ma.masked_equal(X, X[7, 2]), ValueError, "masked value in column 2, row 7"),
        (np.zeros((12, 3), "datetime64[D]"), TypeError, "dates"),
        (X.astype(str), TypeError, "text"),
        (None, ValueError, "X must have two dimensions"),
        ({"a": y}, TypeError, "X must be an array.*dict"),
    ],
)
def test_bad_x(call, bad, error, message):
    with pytest.raises(error, match=message):
        call(bad, labels)


def test_y_is_required_and_numeric(call):
    with pytest.raises(ValueError, match="y is None"):
        call(X, None)
    with pytest.raises(TypeError, match="y must hold numbers"):
        call(X, ["a", "b"] * 6)


@pytest.mark.parametrize("argument", ["y", "sample_weight", "offset", "groups"])
def test_pandas_indexes_must_agree(argument):
    arguments = {"y": y, argument: pd.Series(ROWS + 1.0)[::-1]}
    with pytest.raises(ValueError, match=f"indexes of X and {argument} disagree"):
        sp.cross_validate_path(pd.DataFrame(X), arguments.pop("y"), cv=3, **arguments)


@pytest.mark.parametrize(
    ("classes", "message"),
    [
        (["a"] * 12, "only one class, 'a'"),
        (["a", "b", "c"] * 4, "Only binary.*3 classes"),
        (y, "continuous"),
        (["a", "b", None] * 4, "y contains a missing value.* row 2"),
        (["a", np.nan] * 6, "y contains a missing value.* row 1"),
    ],
)
def test_bad_classes(classes, message):
    with pytest.raises(ValueError, match=message):
        sp.fit_path(X, classes, family="binomial")


def test_only_rows_of_positive_weight_have_a_class():
    with pytest.raises(ValueError, match="only one class among the rows of positive"):
        sp.fit_path(X, labels, family="binomial", sample_weight=labels)
    path = sp.fit_path(X, ROWS % 3, family="binomial", sample_weight=ROWS % 3 != 1)
    assert path.classes.tolist() == [0, 2]


@pytest.mark.parametrize("function", [sp.fit_path, sp.cross_validate_path])
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("family", "gamma"),
        ("unknown_levels", "drop"),
        ("alphas", [1, -0.1]),
        ("alphas", [np.nan]),
        ("alphas", []),
        ("alphas", 0),
        ("l1_ratio", 1.5),
        ("l1_ratio", np.nan),
        ("eps", 0),
        ("tol", -1),
        ("max_iter", 0),
        ("max_nonzero", -1),
        ("n_jobs", 0),
        ("penalty_factor", [1, -1, 1]),
        ("penalty_factor", [1, np.nan, 1]),
        ("penalty_factor", [1, 1]),
        ("penalty_factor", {"height": 0}),
        ("bounds", (1, 2)),
        ("bounds", ({"height": 0}, 1)),
    ],
)
def test_a_bad_option_is_named(function, name, value):
    with pytest.raises(ValueError, match=name):
        function(X, y, **{name: value})


@pytest.mark.parametrize("function", [sp.fit_path, sp.cross_validate_path])
def test_an_unknown_option_is_named(function):
    with pytest.raises(TypeError, match="lambdas"):
        function(X, y, lambdas=[1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": 13}, "13.*12"),
        ({"cv": 3, "groups": labels}, "groups"),
        ({"cv": 2, "groups": labels[1:]}, "groups has 11"),
        ({"cv": 2, "groups": ["a", "b", None] * 4}, "groups contains a missing value.* row 2"),
        ({"cv": [(ROWS[:6], [6, 12]), (ROWS[6:], [0])]}, "cv"),
        ({"cv": [(ROWS[:6], [-13]), (ROWS[6:], [0])]}, "cv"),
    ],
)
def test_bad_folds(options, message):
    with pytest.raises(ValueError, match=message):
        sp.cross_validate_path(X, y, **options)


@pytest.mark.parametrize("loss", [np.nan, np.inf, -np.inf])
def test_a_loss_that_is_not_finite_never_wins(loss):
    def scoring(y, prediction, weight):
        return loss if np.ptp(prediction) == 0 else 1.0

    result = sp.cross_validate_path(X, y, alphas=[1e9, 1e-3], cv=2, scoring=scoring)
    assert result.alpha_min == result.alpha_1se == 1e-3


def test_the_wrong_number_of_columns_at_predict():
    with pytest.raises(ValueError, match=r"X has 2 features.* expecting 3"):
        sp.fit_path(X, y).predict(X[:, :2])


@pytest.mark.parametrize("kind", [sparse.csc_array, sparse.csr_matrix, sparse.bsr_array])
@pytest.mark.parametrize(
    ("part", "damage"),
    [
        ("indices", lambda indices: changed(indices, -1, 12, "i4")),
        ("indices", lambda indices: changed(indices, 0, -1, "i4")),
        ("indices", lambda indices: changed(indices, 0, 2**32, "i8")),
        ("indices", lambda indices: indices * 1.0),
        ("indices", lambda indices: indices[:-1]),
        ("data", lambda data: data[:-1]),
        ("data", lambda data: data[None]),
        ("indptr", lambda starts: starts[:-1]),
        ("indptr", lambda starts: starts + 1),
        ("indptr", lambda starts: changed(starts, 1, 10**6, "i4")),
        ("indptr", lambda starts: changed(starts, -1, 10**6, "i4")),
    ],
)
def test_a_corrupt_compressed_matrix(kind, part, damage):
    matrix = kind(X)
    setattr(matrix, part, damage(getattr(matrix, part)))
    with pytest.raises(ValueError, match="corrupt sparse structure"):
        sp.fit_path(matrix, y)


def test_other_corrupt_sparse_matrices():
    coo, long_row, far_entry = sparse.coo_array(X), sparse.lil_array(X), sparse.lil_array(X)
    dia = sparse.dia_array(X)
    coo.row[0] = 12
    long_row.data[3].append(1.0)
    far_entry.rows[3][-1] = 99
    dia.offsets = dia.offsets[1:]
    for matrix in coo, long_row, far_entry, dia:
        with pytest.raises(ValueError, match="corrupt sparse structure"):
            sp.fit_path(matrix, y)


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_working_memory_that_cannot_be_had_is_a_memory_error(l1_ratio):
    # One stored byte, but a vector with a value for each column exceeds any address space.
    endless = np.broadcast_to(np.int8(1), (2, 2**55))
    with pytest.raises(MemoryError):
        sp.fit_path(endless, [0, 1], l1_ratio=l1_ratio)
