"""Agreement with numbers from R glmnet, stored by fixtures/make_glmnet.R."""

import json
import pathlib

import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import PredefinedSplit

import shrinkpath as sp

STORED = json.loads((pathlib.Path(__file__).parent / "fixtures" / "glmnet.json").read_text())


def name_of(case):
    return "{data}-{family}-{l1_ratio}-{variant}".format(**case)


def arguments(case):
    data = STORED["data"][case["data"]]
    weighted = {"sample_weight": data["sample_weight"], "offset": data["offset"]}
    limits = {"penalty_factor": data["penalty_factor"], "bounds": (data["lower"], data["upper"])}
    options = {
        "plain": {},
        "raw": {"standardize": False, "fit_intercept": False},
        "weighted": weighted,
        "constrained": weighted | limits,
    }[case["variant"]]
    options |= {key: case[key] for key in ("family", "l1_ratio", "alphas")}
    return data["X"], data[case["family"]], options | {"tol": 1e-10}


@pytest.mark.parametrize("case", STORED["paths"], ids=name_of)
def test_paths_match(case):
    X, y, options = arguments(case)
    path = sp.fit_path(X, y, **options)
    assert_allclose(path.coefs, case["coefs"], atol=1e-6)
    assert_allclose(path.intercepts, case["intercepts"], atol=1e-5)


@pytest.mark.parametrize("case", STORED["curves"], ids=name_of)
def test_curves_standard_errors_and_choices_match(case):
    X, y, options = arguments(case)
    folds = PredefinedSplit(STORED["data"][case["data"]]["fold"])
    result = sp.cross_validate_path(X, y, cv=folds, **options)
    assert_allclose(result.mean_loss, case["mean_loss"], rtol=1e-5)
    assert_allclose(result.std_error, case["std_error"], rtol=1e-5)
    assert result.alpha_min == case["alpha_min"]
    assert result.alpha_1se == case["alpha_1se"]
