"""How each family's estimators predict and score."""

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score

from .._families import FAMILIES
from .._input import check_indexes, is_dask, read_dataset
from .._results import Model
from .._results.prediction import linear_predictors
from .._types import Floats
from .base import LinearEstimator


def _check_scored(**arguments: Any) -> None:
    for name, value in arguments.items():
        if is_dask(value):
            raise TypeError(
                f"score would load the Dask collection {name}; compute the score from predict, "
                "which is lazy"
            )
    check_indexes(**arguments)


class Regressor(RegressorMixin, LinearEstimator):  # type: ignore[misc]
    def predict(self, X: Any, offset: Any = None) -> Any:
        """The expected y of each row. `offset` is required exactly when the fit had one."""
        models = self._models()
        if len(models) == 1:
            return models[0].predict(X, offset)
        setting, intercepts = models[0].setting, self.intercept_[:, None]
        return linear_predictors(
            setting, X, offset, None, intercepts=intercepts, coefs=self.coef_
        ).T

    def score(self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None) -> float:
        """R^2, averaged over the targets."""
        _check_scored(X=X, y=y, sample_weight=sample_weight, offset=offset)
        return float(r2_score(y, self.predict(X, offset), sample_weight=sample_weight))


class CountRegressor(Regressor):
    _family = "poisson"

    def score(self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None) -> float:
        """D^2: the share of Poisson deviance explained, against predicting the mean of y."""
        _check_scored(X=X, y=y, sample_weight=sample_weight, offset=offset)
        predictor = self._models()[0].linear_predictor(X, offset)
        rows = read_dataset(predictor[:, None], y, family="poisson", sample_weight=sample_weight)
        counts, deviance = rows.y[0], FAMILIES["poisson"].deviance
        left = np.average(deviance(counts, predictor), weights=rows.weights)
        if np.ptp(counts if rows.weights is None else counts[rows.weights > 0]) == 0:
            return float(left == 0)  # Nothing to explain: the convention of R^2.
        null = np.log(np.average(counts, weights=rows.weights))
        return float(1 - left / np.average(deviance(counts, null), weights=rows.weights))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags


class Classifier(ClassifierMixin, LinearEstimator):  # type: ignore[misc]
    _family = "binomial"

    def _keep(self, models: list[Model]) -> None:
        super()._keep(models)
        self.classes_: Any = models[0].classes
        # scikit-learn's binary classifiers have one row.
        self.coef_, self.intercept_ = self.coef_[None], np.array([self.intercept_])

    def decision_function(self, X: Any, offset: Any = None) -> Floats:
        """The log odds of `classes_[1]`. `offset` is required exactly when the fit had one."""
        return self._models()[0].linear_predictor(X, offset)

    def _on_log_odds(self, function: Any, X: Any, offset: Any, like: Any) -> Any:
        """Applies `function`, whose results are as `like`, lazily to Dask input."""
        log_odds: Any = self.decision_function(X, offset)
        if not is_dask(log_odds):
            return function(log_odds)
        if like.ndim == 1:
            return log_odds.map_blocks(function, meta=like)
        return log_odds.map_blocks(function, meta=like, new_axis=1, chunks=(*log_odds.chunks, 2))

    def predict(self, X: Any, offset: Any = None) -> Any:
        """The more probable of `classes_` for each row."""
        classes: Any = self._models()[0].classes
        return self._on_log_odds(
            lambda odds: classes[(odds > 0).astype(np.intp)], X, offset, classes[:0]
        )

    def predict_proba(self, X: Any, offset: Any = None) -> Any:
        """Rows x `classes_`."""
        return self._on_log_odds(_probabilities, X, offset, _NO_PAIRS)

    def predict_log_proba(self, X: Any, offset: Any = None) -> Any:
        """The logarithm of `predict_proba`, finite even where that rounds to 0."""
        return self._on_log_odds(_log_probabilities, X, offset, _NO_PAIRS)

    def score(self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None) -> float:
        """The share of rows classified rightly."""
        _check_scored(X=X, y=y, sample_weight=sample_weight, offset=offset)
        return float(accuracy_score(y, self.predict(X, offset), sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


_NO_PAIRS = np.empty((0, 2))


def _probabilities(log_odds: Floats) -> Floats:
    return FAMILIES["binomial"].mean(np.column_stack((-log_odds, log_odds)))


def _log_probabilities(log_odds: Floats) -> Floats:
    return -np.logaddexp(0, np.column_stack((log_odds, -log_odds)))
