"""Moments of chunks, merged, give the fit of all the rows."""

import pickle
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.model_selection import PredefinedSplit

import shrinkpath as sp
from oracle import Problem, assert_optimal, make_data, make_options
from streams import assert_same_curve, assert_same_path, sales

X, y = make_data(200, 7, density=0.6)
EXTRAS = make_options(200, 7)


def chunk(rows, X=X, y=y, store=np.array, **per_row):
    cut = {name: values[rows] for name, values in per_row.items()}
    return sp.Moments.from_data(store(X[rows]), y[rows], **cut)


@settings(max_examples=60)
@given(
    cuts=st.lists(st.integers(0, 200), max_size=6),
    store=st.sampled_from([np.array, sparse.csr_array, pd.DataFrame]),
    names=st.sets(st.sampled_from(list(EXTRAS))),
    options=st.fixed_dictionaries(
        {
            "l1_ratio": st.sampled_from([0, 0.5, 1]),
            "standardize": st.booleans(),
            "fit_intercept": st.booleans(),
        }
    ),
)
def test_any_chunking_gives_the_optimal_path(cuts, store, names, options):
    per_row = {name: EXTRAS[name] for name in names & {"sample_weight", "offset"}}
    options |= {name: EXTRAS[name] for name in names - set(per_row)}
    edges = pairwise([0, *sorted(cuts), 200])
    moments = sum(chunk(slice(*edge), store=store, **per_row) for edge in edges)
    path = sp.fit_path(moments, alphas=10, **options)
    assert_optimal(Problem(X, y, **per_row, **options), path)
    assert_same_path(path, sp.fit_path(store(X), y, alphas=10, **per_row, **options))
    assert path.needs_offset == ("offset" in per_row)


@pytest.mark.parametrize("store", [np.array, sparse.csc_array])
def test_merging_row_by_row_keeps_large_means_and_constants(store):
    far = np.c_[X + 1e9, np.full(200, 0.1)]
    moments = sum(chunk(slice(row, row + 1), far, store=store) for row in range(200))
    path = sp.fit_path(moments, alphas=[0.1, 0])
    assert_allclose(
        path.coefs[:, :7], sp.fit_path(far[:, :7] - 1e9, y, alphas=[0.1, 0]).coefs, 1e-9
    )
    assert not path.coefs[:, 7].any()


@pytest.mark.parametrize("l1_ratio", [0, 1, [0.2, 0.9]])
@pytest.mark.parametrize("mean", [0, 1e9])
def test_a_list_of_moments_is_a_list_of_folds(l1_ratio, mean):
    folds = np.random.default_rng(0).choice(4, 200, p=[0.1, 0.2, 0.3, 0.4])
    per_row = {name: EXTRAS[name] for name in ("sample_weight", "offset")}
    parts = [chunk(folds == fold, X + mean, **per_row) for fold in range(4)]
    expected = sp.cross_validate_path(
        X + mean, y, cv=PredefinedSplit(folds), l1_ratio=l1_ratio, **per_row
    )
    assert_same_curve(sp.cross_validate_path(parts, l1_ratio=l1_ratio), expected)


def test_merging_unites_levels_and_matches_columns_by_name():
    frame, target = sales()
    parts = [
        sp.Moments.from_data(frame[:0].astype(object), target[:0]),
        sp.Moments.from_data(frame[:50], target[:50]),
        sp.Moments.from_data(pl.from_pandas(frame.iloc[50:170, ::-1]), target[50:170]),
        sp.Moments.from_data(frame[170:].astype({"shop": "category"}), target[170:]),
    ]
    assert len({tuple(part.feature_names) for part in parts}) == 4
    options = {"l1_ratio": 0.5, "penalty_factor": {"shop": 2}}
    path = sp.fit_path(sum(parts), **options)
    assert_same_path(path, sp.fit_path(frame, target, **options))
    folds = PredefinedSplit(np.digitize(np.arange(len(frame)), [50, 170]))
    expected = sp.cross_validate_path(frame, target, cv=folds, **options)
    assert_same_curve(sp.cross_validate_path(parts, **options), expected)
    assert_allclose(path.predict(frame[:3]), sp.fit_path(parts, **options).predict(frame[:3]))


def test_a_short_chunk_of_distinct_levels_is_not_taken_for_identifiers():
    frame = pd.DataFrame({"shop": [f"shop {code}" for code in range(50)]})
    assert sp.Moments.from_data(frame, np.arange(50)).n_features == 50


def test_moments_are_small_picklable_and_unchanged_by_use():
    moments = chunk(slice(None), sample_weight=np.full(200, 0.5))
    saved = pickle.dumps(moments)
    assert len(saved) < X.nbytes / 4
    assert repr(moments + moments) == "Moments(n_rows=400, n_features=7, total_weight=200)"
    sp.cross_validate_path([moments, moments], fit_intercept=False)
    assert_array_equal(sp.fit_path(pickle.loads(saved)).coefs, sp.fit_path(moments).coefs)


def test_chunks_without_weight_change_nothing_but_cannot_be_fitted():
    weightless = chunk(slice(20), sample_weight=np.zeros(200))
    moments = chunk(slice(20, None))
    assert_array_equal(sp.fit_path(weightless + moments).coefs, sp.fit_path(moments).coefs)
    with pytest.raises(ValueError, match="no row of positive weight"):
        sp.fit_path(weightless + chunk(slice(0)))


@pytest.mark.parametrize(
    ("other", "offset", "message"),
    [
        (pd.DataFrame({"a": [1], "c": [2]}), None, "first has 'b'; only the second has 'c'"),
        (pd.DataFrame({"a": [1]}), None, "only the first has 'b'$"),
        (pd.DataFrame({"a": [1], "b": ["x"]}), None, "'b' is categorical in one"),
        (pd.DataFrame({"a": [1], "b": [2]}), [0.5], "offset"),
        ([[1, 2]], None, "column names"),
    ],
)
def test_chunks_that_differ_are_refused_with_the_difference(other, offset, message):
    first = sp.Moments.from_data(pd.DataFrame({"a": [1], "b": [2]}), [1])
    second = sp.Moments.from_data(other, [1], offset=offset)
    with pytest.raises(ValueError, match=message):
        first + second
    with pytest.raises(ValueError, match=message):
        sp.cross_validate_path([first, second])


def test_arrays_of_different_widths_are_refused():
    with pytest.raises(ValueError, match="7 columns and the other has 6"):
        chunk(slice(9)) + chunk(slice(9), X[:, 1:])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"family": "poisson"}, "family='poisson' needs many passes"),
        ({"scoring": "mae"}, "scoring='mae' needs each held-out row"),
        ({"scoring": lambda y, prediction, weight: 0}, "needs each held-out row"),
        ({"y": y}, "y cannot be given"),
        ({"sample_weight": y}, "sample_weight cannot be given"),
        ({"groups": y}, "groups cannot be given"),
        ({"cv": 5}, "the 2 Moments are the folds"),
    ],
)
def test_what_moments_cannot_do_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        sp.cross_validate_path([chunk(slice(100)), chunk(slice(100, None))], **options)


def test_other_refusals():
    with pytest.raises(ValueError, match="at least two Moments"):
        sp.cross_validate_path(chunk(slice(100)))
    with pytest.raises(TypeError):
        chunk(slice(100)) + 1
    with pytest.raises(MemoryError, match="1000000 features will not fit"):
        sp.Moments.from_data(sparse.csr_array((2, 1_000_000)), [0, 1])
    with pytest.raises(ValueError, match="column 1, row 0"):
        sp.Moments.from_data([[0, np.nan], [1, 2]], [0, 1])
