"""What a fit works from: rows in memory, or the moments of rows that are not."""

from numbers import Integral
from typing import Any

from .._fitting.columns import read_constraints
from .._fitting.moment_data import MomentData
from .._fitting.options import Options
from .._fitting.scoring import Scoring, read_scoring
from .._input import Dataset, check_indexes, is_dask, no_rows, read_dataset, read_design
from .moments import Moments, aligned, merged


def read_source(
    X: Any,
    y: Any,
    options: Options,
    *,
    sample_weight: Any = None,
    offset: Any = None,
    many_targets: bool = False,
) -> Dataset | MomentData:
    """The data for `fit_paths`."""
    per_row = {"y": y, "sample_weight": sample_weight, "offset": offset}
    if parts := _given_moments(X, per_row, options):
        return merged(parts).data
    if not is_dask(X):
        return read_dataset(X, **per_row, family=options.family, many_targets=many_targets)
    from .dask_pass import whole_moments

    _check_before_reading(X, options)
    return whole_moments(X, per_row, many_targets=many_targets, progress=options.progress).data


def read_fold_source(
    X: Any,
    y: Any,
    options: Options,
    *,
    cv: Any,
    groups: Any = None,
    scoring: Scoring = None,
    random_state: Any = 0,
    sample_weight: Any = None,
    offset: Any = None,
    many_targets: bool = False,
) -> Dataset | list[MomentData]:
    """The data for `cross_validate`: the rows, or the moments of each fold."""
    per_row = {"y": y, "sample_weight": sample_weight, "offset": offset}
    grouped = per_row | {"groups": groups}
    folds = _given_moments(X, grouped, options)
    if not folds and not is_dask(X):
        check_indexes(X=X, y=y, groups=groups)
        return read_dataset(X, **per_row, family=options.family, many_targets=many_targets)
    if not folds:
        _check_before_reading(X, options)
    if not read_scoring(scoring, options.family).is_squared_error:
        raise ValueError(
            f"scoring={scoring!r} needs each held-out row, but Moments and Dask input keep only "
            "means and covariances, which give the mean squared error. Use the default scoring"
        )
    if not folds:
        from .dask_pass import fold_moments

        folds = fold_moments(
            X, grouped, cv, random_state, many_targets=many_targets, progress=options.progress
        )
    elif len(folds) < 2:
        raise ValueError("cross-validation needs a list of at least two Moments, one for each fold")
    elif not isinstance(cv, Integral) or int(cv) not in (10, len(folds)):
        raise ValueError(f"cv={cv!r} cannot be used: the {len(folds)} Moments are the folds")
    return aligned(folds, len(folds))


def _given_moments(X: Any, per_row: dict[str, Any], options: Options) -> list[Moments]:
    """The `Moments` that X is or lists, if any."""
    parts = X if isinstance(X, list | tuple) else [X]
    if not parts or not isinstance(parts[0], Moments):
        return []
    for part in parts:
        if not isinstance(part, Moments):
            raise TypeError(f"X is a list of Moments that also holds a {type(part).__name__}")
    for name, value in per_row.items():
        if value is not None:
            raise ValueError(
                f"{name} cannot be given with Moments, which no longer have rows; it belongs "
                "where the moments are made"
            )
    _require_gaussian(options)
    return list(parts)


def _require_gaussian(options: Options) -> None:
    if options.family != "gaussian":
        raise ValueError(
            f"family={options.family!r} needs many passes over the rows, but Moments and Dask "
            "input keep only means and covariances, which determine a Gaussian fit alone. Load "
            "the data, or a sample of it, into memory"
        )


def _check_before_reading(X: Any, options: Options) -> None:
    """A mistake should not cost a pass. Options that may name levels have to wait for one."""
    _require_gaussian(options)
    schema = read_design(no_rows(X), allow_empty=True)[1]
    if not schema.levels:
        read_constraints(schema, options)
