"""Fitting at a given alpha, and at one chosen by cross-validation."""

from typing import Any, ClassVar, Self

import numpy as np

from .._fitting.cross_validation import cross_validate
from .._fitting.moment_data import MomentData
from .._fitting.options import Options, choice, flag, real_number
from .._fitting.path import fit_paths
from .._input import Dataset, Schema
from .._results import CVResult
from .._streaming import read_fold_source, read_source
from .._types import Floats
from .base import LinearEstimator


class GivenAlpha(LinearEstimator):
    alpha: Any
    warm_start: bool
    # Whether alpha penalizes the sum of the squared errors, and not half their mean.
    _classical: ClassVar[bool] = False

    def fit(self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None) -> Self:
        """X is an array, a sparse matrix, a data frame or, for squared error, a Dask collection.

        `sample_weight` and `offset` have a value for each row.
        """
        is_list = self._many_targets and type(self.alpha) is not float and np.ndim(self.alpha) == 1
        alphas = [
            real_number("alpha", alpha, 0, 1e308, "finite and not negative")
            for alpha in (self.alpha if is_list else [self.alpha])
        ]
        distinct = sorted(set(alphas), reverse=True)
        options, warm = self._options(alphas=distinct), flag("warm_start", self.warm_start)
        data = self._read(read_source, X, y, options, sample_weight=sample_weight, offset=offset)
        n_targets = len(data.y) if isinstance(data, Dataset) else data.n_targets
        if len(alphas) == 1:
            alphas *= n_targets
        elif len(alphas) != n_targets:
            raise ValueError(
                f"alpha must be one number or one for each of the {n_targets} target(s), "
                f"but has {len(alphas)}"
            )
        starts = self._starts(data.schema, n_targets) if warm else None
        paths = fit_paths(data, options, starts=starts, classical=self._classical)
        self._keep([path.model(distinct.index(a)) for path, a in zip(paths, alphas, strict=True)])
        return self

    def _starts(self, schema: Schema, n_targets: int) -> Floats | None:
        models = self._models() if hasattr(self, "model_") else []
        if len(models) != n_targets or models[0].setting.schema != schema:
            return None
        return np.array([model.coef for model in models])


class CrossValidated(LinearEstimator):
    cv: Any
    rule: str
    scoring: Any
    random_state: Any

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None, groups: Any = None
    ) -> Self:
        """X is an array, a sparse matrix, a data frame or, for squared error, a Dask collection.

        `sample_weight`, `offset` and `groups` have a value for each row. A group is held out whole.
        """
        options = self._options()
        choice("rule", self.rule, ("min", "1se"))
        self._check_folds(X, groups)
        folding = {
            "cv": 10 if self.cv is None else self.cv,
            "groups": groups,
            "scoring": self.scoring,
            "random_state": self.random_state,
        }
        data = self._read(
            read_fold_source, X, y, options, sample_weight=sample_weight, offset=offset, **folding
        )
        self._select(data, options, folding)
        return self

    def _check_folds(self, X: Any, groups: Any) -> None:
        """Refuses, before any pass over X, what this estimator's folds cannot do."""

    def _select(
        self, data: Dataset | list[MomentData], options: Options, folding: dict[str, Any]
    ) -> None:
        (result,) = results = cross_validate(data, options, **folding)
        self._keep_results(results)
        self.alpha_, self.alphas_ = self.model_.alpha, result.alphas
        is_squared_error = self._family == "gaussian" and self.scoring in (None, "deviance")
        self._keep_optional(mse_path_=result.fold_losses.T if is_squared_error else None)

    def _keep_results(self, results: list[CVResult]) -> None:
        self._keep([result.select(self.rule) for result in results])
        self.cv_result_ = results[0] if len(results) == 1 else results
        self.l1_ratio_ = results[0].l1_ratio
