"""Saving and loading models."""

import dataclasses
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import shrinkpath as sp

VERSION_1 = Path(__file__).parent / "fixtures" / "model-v1.json"
FINITE = st.floats(allow_nan=False, allow_infinity=False)
quick = settings(derandomize=True, deadline=None, max_examples=60)
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and signals")


def fitted(X, y, **options):
    return sp.fit_path(X, y, alphas=[0.01], **options).select(alpha=0.01)


def problem():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 3))
    return X, rng.poisson(np.exp(X @ [0.5, -0.5, 0.1]))


def reloaded(model):
    """Through UTF-8, and a parser that takes strict JSON only."""
    data = model.to_json().encode()
    json.loads(data, parse_constant=pytest.fail)
    copy = sp.Model.from_json(data)
    assert copy.to_json() == model.to_json()
    return copy


def edited(**changes):
    return json.dumps(json.loads(VERSION_1.read_bytes()) | changes)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
def test_a_reloaded_model_predicts_the_same_bits(family, tmp_path):
    X, y = problem()
    frame = pd.DataFrame(X, columns=list("abc")).assign(
        text=["u", "v", "w"] * 20, code=pd.Categorical([10, 2] * 30)
    )
    model = sp.cross_validate_path(
        frame,
        y > 0 if family == "binomial" else y,
        family=family,
        offset=X[:, 2],
        l1_ratio=0.5,
        penalty_factor={"text": 0.1, "c": np.inf},
        bounds=({"b": -0.1}, {"a": 0.3}),
        cv=3,
    ).select("min")
    model.save(tmp_path / "model.json")
    copy = sp.load(tmp_path / "model.json")
    assert copy.predict(frame, X[:, 2]).tobytes() == model.predict(frame, X[:, 2]).tobytes()
    assert (repr(copy), copy.selection) == (repr(model), model.selection)
    for name in ("center", "scale", "penalty_factor", "lower", "upper"):
        np.testing.assert_array_equal(getattr(copy.setting, name), getattr(model.setting, name))


def test_the_stored_version_1_file_still_scores():
    model = sp.load(VERSION_1)
    rows = pd.DataFrame({"plan": ["pro", "basic"], "age": [30, 50], "visits": [2, 0]})
    stored = json.loads(VERSION_1.read_bytes())
    assert model.feature_names == ["age", "plan[basic]", "plan[pro]", "visits"]
    eta = np.array([[30, 0, 1, 2], [50, 1, 0, 0]]) @ stored["coef"] + stored["intercept"]
    np.testing.assert_allclose(model.predict(rows), 1 / (1 + np.exp(-eta)))
    assert model.classes.tolist() == ["left", "stayed"]
    assert json.loads(model.to_json()).keys() == stored.keys()


def test_serving_imports_numpy_alone(tmp_path):
    X, y = problem()
    model = fitted(X, y)
    model.save(tmp_path / "model.json")
    np.save(tmp_path / "X.npy", X)
    script = """
import sys, numpy
before = set(sys.modules)
import shrinkpath
print(shrinkpath.load("model.json").predict(numpy.load("X.npy")).tobytes().hex())
print(*{name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    bits, *imported = printed.split()
    assert bits == model.predict(X).tobytes().hex()
    assert set(imported) <= {"shrinkpath", "numpy"}


@quick
@given(
    st.lists(st.text(max_size=6), min_size=2, max_size=2, unique=True),
    st.lists(st.text(max_size=6).map("é{}".format), min_size=2, max_size=2, unique=True),
)
def test_odd_names_and_levels_round_trip(names, levels):
    X, y = problem()
    frame = pd.DataFrame({names[0]: X[:, 0], names[1]: pd.Categorical(levels * 30)})
    model = fitted(frame, y, l1_ratio=0.5)
    copy = reloaded(model)
    assert copy.feature_names == model.feature_names
    assert copy.predict(frame).tobytes() == model.predict(frame).tobytes()


def test_a_name_that_utf8_cannot_hold_round_trips():
    text = VERSION_1.read_text(encoding="utf-8").replace('"age"', r'"\udc80\\"')
    assert reloaded(sp.Model.from_json(text)).feature_names[0] == "\udc80\\"


@quick
@given(st.lists(FINITE, min_size=3, max_size=3), FINITE, st.floats(min_value=0))
def test_extreme_values_and_infinite_bounds_round_trip(coef, intercept, slack):
    model = fitted(*problem())
    bound = np.maximum(np.abs(coef), slack)
    setting = dataclasses.replace(model.setting, lower=-bound, upper=bound)
    changes = {"coef": np.array(coef), "intercept": intercept, "dual_gap": slack}
    copy = reloaded(dataclasses.replace(model, setting=setting, **changes))
    assert copy.coef.tobytes() == np.array(coef).tobytes()
    assert (copy.intercept.hex(), copy.dual_gap) == (intercept.hex(), slack)
    np.testing.assert_array_equal([-copy.setting.lower, copy.setting.upper], [bound, bound])


@pytest.mark.parametrize("labels", [("no", "yes"), (False, True), (-1, 2**60 + 1), (0.0, 1.0)])
def test_class_labels_keep_their_type(labels):
    X, y = problem()
    classes = reloaded(fitted(X, np.where(y > 0, *labels), family="binomial")).classes.tolist()
    assert [(label, type(label)) for label in classes] == [(x, type(x)) for x in labels]


def test_labels_that_json_cannot_hold_are_refused_before_writing(tmp_path):
    model = sp.load(VERSION_1)
    setting = dataclasses.replace(model.setting, classes=np.array([b"a", b"b"]))
    with pytest.raises(TypeError, match="classes"):
        dataclasses.replace(model, setting=setting).save(tmp_path / "model.json")
    assert list(tmp_path.iterdir()) == []


def test_a_file_cut_anywhere_is_refused(tmp_path):
    data, file = VERSION_1.read_bytes().rstrip(), tmp_path / "cut.json"
    for length in range(0, len(data), 13):
        file.write_bytes(data[:length])
        with pytest.raises(ValueError, match=r"cut\.json.*truncated"):
            sp.load(file)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 2, "coef": "new"}, "newer.*upgrade"),
        ({"format_version": "1"}, "format_version"),
        ({"format": "other"}, "not a model file"),
        ({"family": "gamma"}, "family"),
        ({"family": "poisson"}, "classes"),
        ({"classes": ["a", "a"]}, "classes"),
        ({"classes": ["a", "b", "c"]}, "classes"),
        ({"coef": [0, 0, 0]}, "coef has 3 values.*4 features"),
        ({"coef": [0, "0", 0, 0]}, r"coef\[1\]"),
        ({"coef": [0, 0, True, 0]}, r"coef\[2\]"),
        ({"coef": [None, 0, 0, 0]}, r"coef\[0\]"),
        ({"coef": [10**400, 0, 0, 0]}, r"coef\[0\]"),
        ({"coef": [0, 0, 0, -1]}, r"coef\[3\].*bounds"),
        ({"intercept": float("nan")}, "NaN"),
        ({"fit_intercept": False}, "intercept"),
        ({"needs_offset": "false"}, "needs_offset"),
        ({"scale": [1, 0, 1, 1]}, r"scale\[1\]"),
        ({"alpha": -1}, "alpha"),
        ({"l1_ratio": 2}, "l1_ratio"),
        ({"columns": ["visits", "plan", "age"]}, "feature_names"),
        ({"columns": ["age", "plan", "age"]}, "distinct"),
        ({"levels": {"plan": ["pro", "basic"]}}, "feature_names"),
        ({"levels": {"town": ["a"]}}, "'town'"),
    ],
)
def test_an_inconsistent_or_newer_file_is_refused_with_the_cause(changes, message):
    with pytest.raises(ValueError, match=message):
        sp.Model.from_json(edited(**changes))


@pytest.mark.parametrize("key", json.loads(VERSION_1.read_bytes()))
def test_every_key_is_required_once_and_typed(key):
    document = json.loads(VERSION_1.read_bytes())
    repeated = json.dumps(document)[:-1] + f', "{key}": 1}}'
    del document[key]
    for text in (json.dumps(document), repeated, edited(**{key: [[{}]]})):
        with pytest.raises(ValueError, match=key):
            sp.Model.from_json(text)


@pytest.mark.parametrize("data", [b"[]", b"\x80\x04\x95", b"[" * 100_000], ids=len)
def test_other_files_are_refused(data):
    with pytest.raises(ValueError, match=r"not a model file|not valid JSON"):
        sp.Model.from_json(data)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_rewritten_by_another_tool_loads(encoding):
    document = json.loads(edited(owner="pricing"), parse_int=float)
    text = json.dumps(document, sort_keys=True, indent=4).replace("\n", "\r\n")
    copy = sp.Model.from_json(text.encode(encoding))
    np.testing.assert_array_equal(copy.coef, document["coef"])


@pytest.mark.parametrize("step", ["fsync", "replace"])
@pytest.mark.parametrize("error", [KeyboardInterrupt, OSError])
def test_an_interrupted_save_leaves_the_old_file_whole(step, error, tmp_path, monkeypatch):
    file = tmp_path / "model.json"
    file.write_text("old")

    def interrupt(*_arguments):
        raise error

    monkeypatch.setattr(os, step, interrupt)
    with pytest.raises(error):
        sp.load(VERSION_1).save(file)
    assert (list(tmp_path.iterdir()), file.read_text()) == ([file], "old")


@posix_only
def test_a_process_killed_halfway_through_writing_leaves_the_old_file_whole(tmp_path):
    (tmp_path / "model.json").write_text("old")
    script = """
import resource, signal, sys, shrinkpath
model = shrinkpath.load(sys.argv[1])
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
model.save("model.json")
"""
    assert subprocess.run([sys.executable, "-B", "-c", script, VERSION_1], cwd=tmp_path).returncode
    assert (tmp_path / "model.json").read_text() == "old"
    assert [draft.stat().st_size for draft in tmp_path.glob(".*.tmp")] == [500]


@posix_only
def test_saving_keeps_links_and_permissions(tmp_path):
    file, link = tmp_path / "model.json", tmp_path / "current.json"
    file.write_text("old")
    file.chmod(0o640)
    link.symlink_to(file)
    sp.load(VERSION_1).save(link)
    assert link.is_symlink()
    assert (sp.load(file).family, file.stat().st_mode & 0o777) == ("binomial", 0o640)


def test_a_bad_destination_is_named(tmp_path):
    model = sp.load(VERSION_1)
    with pytest.raises(FileNotFoundError, match=r"model\.json"):
        model.save(tmp_path / "absent" / "model.json")
    with pytest.raises(ValueError, match="not a regular file"):
        model.save(tmp_path)


@settings(quick, max_examples=150)
@given(
    st.fixed_dictionaries(
        {
            "family": st.sampled_from(["gaussian", "binomial", "poisson"]),
            "l1_ratio": st.sampled_from([0, 0.3, 1]),
            "standardize": st.booleans(),
            "fit_intercept": st.booleans(),
            "penalty_factor": st.sampled_from([None, [0, 1, 2, 1], [np.inf, 0.1, 0, 1]]),
            "bounds": st.none() | st.tuples(st.floats(-0.5, 0), st.floats(0, 0.5)),
        }
    )
)
def test_whatever_a_fit_returns_passes_the_checks_of_loading(options):
    X, y = problem()
    X = np.column_stack([X * [1, 7, 0.01] + [0, 3, 0], np.full(len(X), 0.1)])
    path = sp.fit_path(X, y > 0, alphas=[10, 0.01, 0], **options)
    for index in range(3):
        model = path.model(index)
        assert reloaded(model).predict(X).tobytes() == model.predict(X).tobytes()


@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("Ridge", "given"),
        ("LogisticElasticNet", "given"),
        ("RidgeCV", "cross-validation"),
        ("PoissonElasticNetCV", "cross-validation"),
        ("ElasticNetIC", "information criterion"),
    ],
)
def test_an_estimator_records_how_it_chose_alpha(name, method, tmp_path):
    X, y = problem()
    estimator = getattr(sp, name)().fit(X, np.minimum(y, 1))
    estimator.save(tmp_path / "model.json")
    model = sp.load(tmp_path / "model.json")
    assert model.selection["method"] == method
    np.testing.assert_array_equal(model.coef, estimator.coef_.ravel())
