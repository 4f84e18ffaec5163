"""Dask collections are read once, in blocks, and give the fit of the same rows in memory."""

from collections import Counter

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.model_selection import KFold, PredefinedSplit, TimeSeriesSplit

import shrinkpath as sp
from oracle import make_data, make_options
from streams import assert_same_curve, assert_same_path, die_once, sales

X, y = make_data(400, 6, density=0.7)
PER_ROW = {name: make_options(400, 6)[name] for name in ("sample_weight", "offset")}
UNEVEN = (0, 130, 1, 0, 69, 150, 50)


def lazy(array, rows=UNEVEN):
    return da.from_array(array, chunks=(rows, *array.shape[1:]))


@pytest.fixture
def no_computing():
    def scheduler(*_, **__):
        pytest.fail("a Dask collection was computed")

    return lambda: dask.config.set(scheduler=scheduler)


@pytest.fixture
def parquet(tmp_path):
    frame, target = sales()
    table = frame.assign(units=target, weight=np.linspace(0, 2, len(frame)))
    dd.from_pandas(table, npartitions=7).to_parquet(tmp_path / "sales")
    return table, dd.read_parquet(tmp_path / "sales"), list(frame)


@pytest.mark.parametrize("mean", [0, 1e9])
@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
def test_arrays_with_uneven_and_empty_chunks(mean, l1_ratio):
    tiled = da.from_array(X + mean, chunks=(UNEVEN, (4, 2)))
    # The other arguments are cut elsewhere, or are in memory.
    per_row = PER_ROW | {"offset": lazy(PER_ROW["offset"], 77)}
    path = sp.fit_path(tiled, lazy(y, 90), l1_ratio=l1_ratio, **per_row)
    assert_same_path(path, sp.fit_path(X + mean, y, l1_ratio=l1_ratio, **PER_ROW))

    folds = np.arange(400) * 7 // 11 % 4
    pairs = list(PredefinedSplit(folds).split())
    expected = sp.cross_validate_path(X + mean, y, cv=pairs, l1_ratio=l1_ratio, **PER_ROW)
    result = sp.cross_validate_path(tiled, lazy(y), cv=pairs, l1_ratio=l1_ratio, **per_row)
    assert_same_curve(result, expected)
    result = sp.cross_validate_path(
        tiled, lazy(y), cv=4, groups=lazy(folds), l1_ratio=l1_ratio, **per_row
    )
    assert_allclose(result.mean_loss, expected.mean_loss, rtol=1e-9)


def test_sparse_blocks_and_blocks_of_unknown_length():
    expected = sp.fit_path(X[y > 3], y[y > 3])
    keep = lazy(y, 70) > 3
    assert_same_path(sp.fit_path(lazy(X, 70)[keep], lazy(y, 70)[keep]), expected)
    blocks = lazy(X[y > 3], 70).map_blocks(sparse.csr_array)
    assert_same_path(sp.fit_path(sp.Moments.from_data(blocks, y[y > 3])), expected)


@pytest.mark.parametrize("categorical", [False, True])
def test_parquet_with_categories_and_emptied_partitions(parquet, categorical):
    table, stored, columns = parquet
    if categorical:
        stored = stored.astype({"shop": "category"})
    results = []
    for frame in stored, table:
        frame = frame[frame["shop"] != "west"]
        options = {"sample_weight": frame["weight"], "groups": frame["shop"], "l1_ratio": 0.5}
        results.append(sp.cross_validate_path(frame[columns], frame["units"], cv=3, **options))
    assert_same_curve(*results)


def test_a_frame_may_be_mixed_with_arrays_of_the_same_partitions(parquet):
    table, _, columns = parquet
    frame = dd.from_pandas(table, npartitions=4)
    path = sp.fit_path(frame[columns], frame["units"].to_dask_array(), l1_ratio=0.5)
    assert_same_path(path, sp.fit_path(table[columns], table["units"], l1_ratio=0.5))


@pytest.mark.parametrize("kind", ["array", "frame"])
def test_each_block_is_read_once(kind):
    reads = Counter()

    def read(index):
        reads[index] += 1
        block = np.c_[X, y][index::8]
        return block if kind == "array" else pd.DataFrame(block, columns=list("abcdefy"))

    if kind == "array":
        parts = [da.from_delayed(dask.delayed(read)(index), (50, 7), float) for index in range(8)]
        data = da.concatenate(parts)
        features, target = data[:, :6], data[:, 6]
    else:
        data = dd.from_map(read, range(8), meta=dict.fromkeys("abcdefy", float))
        features, target = data[list("abcdef")], data["y"]
    sp.cross_validate_path(features, target, sample_weight=abs(target), l1_ratio=[0.5, 1])
    assert reads == dict.fromkeys(range(8), 1)


@pytest.mark.parametrize("rows", [UNEVEN, 3])
def test_folds_by_row_are_even_and_seeded(rows):
    first, again, other = (
        sp.cross_validate_path(lazy(X, rows), lazy(y, rows), alphas=5, random_state=seed)
        for seed in (0, 0, 1)
    )
    assert_array_equal(first.fold_weights, 40)
    assert_array_equal(first.fold_losses, again.fold_losses)
    assert not np.array_equal(first.fold_losses, other.fold_losses)
    assert_allclose(first.path.coefs, sp.fit_path(X, y, alphas=first.alphas).coefs, atol=1e-10)


@pytest.mark.parametrize("rows", [400, 35, UNEVEN])
def test_many_groups_are_held_out_whole_however_they_are_chunked(rows):
    # The weight of a fold is a multiple of 4 in every digit only if it has whole groups.
    groups = np.arange(400) % 100
    options = {"cv": 3, "alphas": 5, "sample_weight": 1000.0 ** (groups % 4)}
    result = sp.cross_validate_path(lazy(X, rows), y, groups=groups, **options)
    assert not (result.fold_weights[:, None] // 1000 ** np.arange(4) % 1000 % 4).any()
    assert_same_curve(result, sp.cross_validate_path(lazy(X, 200), y, groups=groups, **options))


def test_predicting_is_lazy(parquet, no_computing):
    table, stored, columns = parquet
    path = sp.fit_path(X, y, alphas=5, offset=PER_ROW["offset"])
    classifier = sp.fit_path(table[columns], table["units"] > -8, family="binomial", alphas=[0.01])
    model = classifier.select(alpha=0.01)
    with no_computing():
        by_alpha = path.predict(lazy(X), lazy(PER_ROW["offset"], 50))
        probabilities = model.predict(stored)
        with pytest.raises(ValueError, match=r"missing columns.*'day'"):
            model.predict(stored.drop(columns="day"))
    assert by_alpha.shape == (400, 5)
    assert_allclose(by_alpha.compute(), path.predict(X, PER_ROW["offset"]))
    assert_allclose(probabilities.compute(), model.predict(table))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("Ridge", {"alpha": 30}),
        ("Lasso", {"alpha": 0.1}),
        ("ElasticNet", {"alpha": 0.1}),
        ("ElasticNetIC", {}),
        ("LassoCV", {"cv": 4}),
        ("ElasticNetCV", {"cv": 4, "l1_ratio": [0.3, 0.8]}),
        ("RidgeCV", {"cv": 4}),
    ],
)
def test_gaussian_estimators(name, options, no_computing):
    per_row = {"sample_weight": PER_ROW["sample_weight"]}
    if "cv" in options:
        per_row["groups"] = np.arange(400) % 9
    expected = getattr(sp, name)(**options).fit(X, y, **per_row)
    per_row = {name: lazy(values) for name, values in per_row.items()}
    estimator = getattr(sp, name)(**options).fit(lazy(X), lazy(y), **per_row)
    with no_computing():
        predictions = estimator.predict(lazy(X))
    assert_allclose(predictions.compute(), expected.predict(X), rtol=1e-8)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"family": "binomial"}, ValueError, "family='binomial' needs many passes"),
        ({"scoring": "mae"}, ValueError, "scoring='mae'"),
        ({"X": da.zeros((400, 100_000))}, MemoryError, "100000 features in 10 folds"),
        ({"cv": KFold(3)}, ValueError, "cv must be a number"),
        ({"cv": list(TimeSeriesSplit(3).split(X))}, ValueError, "hold out every row once"),
        ({"cv": 1}, ValueError, "cv must be at least 2"),
        ({"penalty_factor": [1, 2]}, ValueError, "penalty_factor"),
        ({"X": X}, TypeError, "y is a Dask collection"),
        ({"X": lazy(y)}, ValueError, "Reshape your data"),
        ({"X": lazy(X + 1j)}, ValueError, "Complex"),
        ({"X": dask.delayed(X)}, TypeError, "Dask array or data frame"),
        ({"y": None}, ValueError, "y is None"),
        ({"y": lazy(y[1:], 50)}, ValueError, "400 rows and y has 399"),
        ({"y": dd.from_array(y, 200)}, ValueError, "7 blocks of rows and y has 2"),
        ({"X": dd.from_array(X, 200), "y": y}, TypeError, "y must be a Dask collection"),
    ],
)
def test_refusals_come_before_any_reading(options, error, message, no_computing):
    with no_computing(), pytest.raises(error, match=message):
        sp.cross_validate_path(**{"X": lazy(X), "y": lazy(y)} | options)


def test_estimators_never_load_a_collection(no_computing):
    fitted = sp.Lasso().fit(X, y)
    with no_computing():
        for estimator in sp.RidgeCV(), sp.LogisticElasticNet(), sp.PoissonElasticNetCV():
            with pytest.raises(ValueError, match="Dask"):
                estimator.fit(lazy(X), lazy(y))
        with pytest.raises((TypeError, ValueError), match="Dask"):
            fitted.score(lazy(X), lazy(y))


def test_faults_in_the_data_are_located():
    bad = X.copy()
    bad[203, 4] = np.nan
    with pytest.raises(ValueError, match=r"block 5 .* starts at row 200.* column 4, row 3"):
        sp.cross_validate_path(lazy(bad), lazy(y))
    with pytest.raises(ValueError, match=r"more folds than there are groups \(3\)"):
        sp.cross_validate_path(lazy(X), lazy(y), groups=np.arange(400) % 3)
    with pytest.raises(ValueError, match=r"more folds than there are rows \(4\)"):
        sp.cross_validate_path(lazy(X[:4], 2), y[:4])


def test_a_cluster_gives_the_bits_of_threads_even_if_a_worker_dies(tmp_path, parquet):
    _, stored, columns = parquet

    def fits(features):
        by_row = sp.cross_validate_path(features, lazy(y, 25), **PER_ROW)
        groups = stored["shop"] + stored["day"].astype(str)
        by_group = sp.cross_validate_path(stored[columns], stored["units"], cv=3, groups=groups)
        predictions = by_group.select("min").predict(stored).compute()
        return by_row.fold_losses, by_row.path.coefs, by_group.fold_losses, predictions

    with dask.config.set(scheduler="threads"):
        expected = fits(lazy(X, 25))
    marker = tmp_path / "died"
    fragile = lazy(X, 25).map_blocks(die_once, str(marker), meta=X[:0])
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path / "scratch",
    )
    with cluster, Client(cluster):
        outcomes = [fits(lazy(X, 25)), fits(fragile)]
    assert marker.exists()
    for outcome in outcomes:
        for actual, wanted in zip(outcome, expected, strict=True):
            assert_array_equal(actual, wanted)
