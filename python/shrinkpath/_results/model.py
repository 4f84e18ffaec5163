"""One fitted model: what is served."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from .._families import FAMILIES
from .._types import Floats
from .prediction import linear_predictors
from .setting import Fitted, Setting

if TYPE_CHECKING:
    from .tables import CoefTable


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model(Fitted):
    """The solution at one alpha, in the units of X and y.

    It comes from `Path.select`, `CVResult.select`, an estimator's `model_` or `load`.
    """

    setting: Setting
    coef: Floats
    intercept: float
    alpha: float
    dual_gap: float
    converged: bool
    n_iter: int
    # How alpha was chosen.
    selection: dict[str, Any]
    # After cross-validation, the share of folds that selected each feature at this alpha.
    fold_share: Floats | None = None

    def linear_predictor(
        self, X: object, offset: ArrayLike | None = None, *, unknown_levels: str | None = None
    ) -> Floats:
        """`intercept + offset + X @ coef`, one value for each row."""
        predictor: Floats = linear_predictors(
            self.setting,
            X,
            offset,
            unknown_levels,
            intercepts=self.intercept,
            coefs=self.coef[None],
        )[0]
        return predictor

    def predict(
        self, X: object, offset: ArrayLike | None = None, *, unknown_levels: str | None = None
    ) -> Floats:
        """The expected y of each row; for the binomial family, the probability of `classes[1]`.

        A frame's columns are matched by name. `unknown_levels` overrides the fit's option.
        """
        predictor = self.linear_predictor(X, offset, unknown_levels=unknown_levels)
        return FAMILIES[self.setting.family].mean(predictor)

    def coef_table(self, *, nonzero: bool = False) -> "CoefTable":
        """A dict of columns with a row for each feature, or for each selected one if `nonzero`.

        The columns are `term`, `coef`, `standardized` (coef times the scale that the penalty
        used), `penalized` and, after cross-validation, `fold_share`. It prints as a table, and
        `pandas.DataFrame` and `polars.DataFrame` accept it.
        """
        from .tables import coef_table

        return coef_table(self, nonzero)

    def to_json(self) -> str:
        """The text that `save` writes."""
        from .file_writing import to_json

        return to_json(self)

    @staticmethod
    def from_json(text: str | bytes) -> "Model":
        """The model in the text of a model file."""
        from .file_reading import read_fields

        return Model(**read_fields(text))

    def save(self, file: str | os.PathLike[str]) -> None:
        """Writes a JSON file for `load`. An existing file is replaced whole or not at all."""
        from .file_writing import write_atomically

        write_atomically(file, self.to_json())

    def __repr__(self) -> str:
        from .tables import describe_model

        return describe_model(self)


def load(file: str | os.PathLike[str]) -> Model:
    """Reads a file written by `Model.save`. A damaged or newer file is a `ValueError`."""
    name = os.fspath(file)
    with open(name, "rb") as stream:
        text = stream.read()
    try:
        return Model.from_json(text)
    except ValueError as error:
        raise ValueError(f"cannot load {name!r}: {error}") from None
