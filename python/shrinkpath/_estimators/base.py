"""What all estimators share: reading parameters and data, and keeping fitted models."""

import inspect
import os
import warnings
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import DataConversionWarning, NotFittedError

from .._fitting.columns import read_constraints
from .._fitting.moment_data import MomentData
from .._fitting.options import Options, flag
from .._input import Dataset
from .._results import Model

Data = TypeVar("Data", bound=Dataset | MomentData | list[MomentData])

_OPTIONS = tuple(inspect.signature(Options).parameters)


def for_targets(values: list[Any]) -> Any:
    """The value of the only target, or an array with one for each."""
    return values[0] if len(values) == 1 else np.array(values)


class LinearEstimator(BaseEstimator):  # type: ignore[misc]
    # The options that a class sets itself, and so does not take as parameters.
    _fixed: ClassVar[dict[str, Any]] = {}
    _family: ClassVar[str] = "gaussian"
    _many_targets: ClassVar[bool] = False

    positive: bool
    model_: Any

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keeps the `locals()` of a constructor unchecked, as scikit-learn requires."""
        self.__dict__.update(
            (name, value) for name, value in arguments.items() if value is not self
        )

    def _options(self, **fixed: Any) -> Options:
        flag("positive", self.positive)
        parameters = vars(self)
        given = {name: parameters[name] for name in _OPTIONS if name in parameters}
        return Options(**(given | self._fixed | fixed), family=self._family)

    def _read(
        self, reader: Callable[..., Data], X: Any, y: Any, options: Options, **rest: Any
    ) -> Data:
        """The checked data. Also applies `positive` to `options`, which takes the columns."""
        data = reader(X, y, options, many_targets=self._many_targets, **rest)
        if not self._many_targets and getattr(y, "shape", ())[1:] == (1,):
            warnings.warn(
                "A column-vector y was passed when a 1d array was expected; y is read as one.",
                DataConversionWarning,
                stacklevel=3,
            )
        if self.positive:
            schema = (data[0] if isinstance(data, list) else data).schema
            # The lower bounds that it replaces must still be valid ones.
            options.bounds = (0.0, read_constraints(schema, options).upper)
        return data

    def _keep(self, models: list[Model]) -> None:
        schema = models[0].setting.schema
        self.model_ = models[0] if len(models) == 1 else models
        self.coef_ = for_targets([model.coef for model in models])
        self.intercept_ = for_targets([model.intercept for model in models])
        self.dual_gap_ = for_targets([model.dual_gap for model in models])
        # Finding that the start is already optimal counts as one.
        self.n_iter_ = for_targets([max(model.n_iter, 1) for model in models])
        self.n_features_in_ = schema.n_columns
        names = None if schema.columns is None else np.array(schema.columns, dtype=object)
        self._keep_optional(feature_names_in_=names)

    def _keep_optional(self, **attributes: Any) -> None:
        """An attribute that is None does not apply, and must not survive from an earlier fit."""
        for name, value in attributes.items():
            if value is None:
                self.__dict__.pop(name, None)
            else:
                setattr(self, name, value)

    def _models(self) -> list[Model]:
        if not hasattr(self, "model_"):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        return self.model_ if isinstance(self.model_, list) else [self.model_]

    def save(self, file: str | os.PathLike[str]) -> None:
        """Writes `model_` as a JSON file for `shrinkpath.load`."""
        models = self._models()
        if len(models) > 1:
            raise ValueError(
                f"a file holds one target, and this fit has {len(models)}; "
                "save the members of model_ one by one"
            )
        models[0].save(file)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.multi_output = self._many_targets
        return tags
