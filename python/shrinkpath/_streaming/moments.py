"""The public, mergeable summary of some rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._fitting.moment_data import MomentData
from .._input import Dataset, is_dask, read_dataset
from .._threads import Runner, thread_count
from .alignment import require_room, require_same_columns, union, widened

ONE_THREAD = Runner(1)


@dataclass(frozen=True, eq=False, repr=False)
class Moments:
    """The weighted means and covariances of X and y: all that a Gaussian fit needs of its rows.

    Make them with `from_data`, and merge them with `+` or `sum`. `fit_path` fits from them, and
    `cross_validate_path` takes a list of them as its folds. Their size does not depend on the
    number of rows, and they can be pickled.
    """

    data: MomentData
    # Those of zero weight included.
    n_rows: int

    @staticmethod
    def from_data(
        X: Any,
        y: Any,
        sample_weight: Any = None,
        offset: Any = None,
        *,
        n_jobs: int | None = None,
    ) -> "Moments":
        """The moments of an array, a sparse matrix, a data frame or a Dask collection.

        The chunk may have no rows. Give `n_jobs=1` where chunks are already read in parallel.
        """
        runner = Runner(thread_count(n_jobs))
        if is_dask(X):
            from .dask_pass import whole_moments

            return whole_moments(X, {"y": y, "sample_weight": sample_weight, "offset": offset})
        chunk = read_dataset(X, y, sample_weight=sample_weight, offset=offset, allow_empty=True)
        return of_rows(chunk, runner)

    @property
    def total_weight(self) -> float:
        return self.data.weight

    @property
    def n_features(self) -> int:
        return self.data.schema.n_features

    @property
    def feature_names(self) -> list[str] | None:
        names = self.data.schema.feature_names
        return None if names is None else list(names)

    def __add__(self, other: "Moments") -> "Moments":
        """The moments of both sets of rows. Columns are matched by name, and levels united."""
        return merged([self, other]) if isinstance(other, Moments) else NotImplemented

    def __radd__(self, other: int) -> "Moments":
        # The 0 that `sum` starts from.
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Arrays that crossed a network can be misaligned views of the message that held them.
        fields = vars(state["data"]).items()
        arrays: dict[str, Any] = {
            name: np.require(value, requirements=["C", "A"])
            for name, value in fields
            if isinstance(value, np.ndarray)
        }
        vars(self).update(state, data=replace(state["data"], **arrays))

    def __repr__(self) -> str:
        return (
            f"Moments(n_rows={self.n_rows}, n_features={self.n_features}, "
            f"total_weight={self.total_weight:g})"
        )


def of_rows(chunk: Dataset, runner: Runner, picked: NDArray[np.bool_] | None = None) -> Moments:
    require_room(chunk.schema.n_features)
    n_rows = chunk.matrix.shape[0] if picked is None else int(np.count_nonzero(picked))
    return Moments(MomentData.from_dataset(chunk, runner, picked), n_rows)


def aligned(parts: Sequence[Moments], n_folds: int = 1) -> list[MomentData]:
    """The parts' moments over the same features, of which `n_folds` sets have to fit."""
    for part in parts[1:]:
        require_same_columns(parts[0].data, part.data)
    # A chunk with no rows may not even know which of its columns are text.
    schema = union([part.data.schema for part in parts if part.n_rows] or [parts[0].data.schema])
    require_room(schema.n_features, n_folds)
    return [widened(part.data, schema) for part in parts]


def merged(parts: Sequence[Moments]) -> Moments:
    data = MomentData.merge(aligned(parts), ONE_THREAD)
    return Moments(data, sum(part.n_rows for part in parts))
