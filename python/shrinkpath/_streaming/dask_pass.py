"""One pass over a Dask collection, on whichever scheduler is active."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from functools import partial
from itertools import accumulate
from numbers import Integral
from typing import Any

import numpy as np

from .._fitting.options import whole_number
from .._fitting.splits import read_splits
from .._input import Dataset, Schema, check_indexes, no_rows, read_dataset, read_design, row_blocks
from .._types import Indices
from .alignment import require_room
from .dealing import Dealer, Hands
from .moments import Moments

_FAN_IN = 4


def whole_moments(
    X: Any, per_row: Mapping[str, Any], *, many_targets: bool = False, progress: bool = False
) -> Moments:
    return _reduce(X, per_row, Dealer(), many_targets, progress).parts[0]


def fold_moments(
    X: Any,
    per_row: Mapping[str, Any],
    cv: Any,
    random_state: Any,
    *,
    many_targets: bool = False,
    progress: bool = False,
) -> list[Moments]:
    if isinstance(cv, Integral):
        seed = int(np.random.default_rng(random_state).integers(2**63))
        dealer = Dealer(whole_number("cv", cv, 2), seed)
    else:
        folds = _explicit_folds(X, cv)
        dealer, per_row = Dealer(int(folds.max()) + 1), {**per_row, "groups": None, "folds": folds}
    return dealer.finish(_reduce(X, per_row, dealer, many_targets, progress), random_state)


def _explicit_folds(X: Any, cv: Any) -> Indices:
    """The fold of each row, from index pairs."""
    n_rows = X.shape[0]
    if hasattr(cv, "split") or not isinstance(cv, Iterable) or not isinstance(n_rows, Integral):
        raise ValueError(
            "on Dask input, cv must be a number of folds (or index pairs, for an array of known "
            "length): other folds need every row's index on the client. To choose the folds, "
            "pass each row's fold as groups"
        )
    shape = (int(n_rows), 0)
    splits = read_splits(
        Dataset(np.empty(shape), Schema(0), np.empty(shape[::-1]), None, None, None), cv, None, 0
    )
    held_out = sum(split.test.astype(np.intp) for split in splits)
    if np.any(held_out != 1) or any((split.train + 0 != 1 - split.test).any() for split in splits):
        raise ValueError(
            "on Dask input, the pairs of cv must hold out every row once and train on all other "
            "rows, because each training set is merged from the moments of the other folds"
        )
    folds: Indices = np.argmax([split.test for split in splits], axis=0)
    return folds


def _reduce(
    X: Any, per_row: Mapping[str, Any], dealer: Dealer, many_targets: bool, progress: bool
) -> Hands:
    """The tree depends on the number of blocks alone, so every scheduler gives the same bits."""
    from dask.delayed import delayed

    if per_row["y"] is None:
        raise ValueError("fitting requires y to be passed, but the target y is None")
    require_room(read_design(no_rows(X), allow_empty=True)[1].n_features, dealer.n_folds)
    blocks, lengths = row_blocks(X, per_row)
    starts = list(accumulate(lengths, initial=0)) if lengths else [None] * len(blocks)
    summarize, join = delayed(partial(_summarize, dealer, many_targets)), delayed(dealer.join)
    level = [summarize(block, index, starts[index]) for index, block in enumerate(blocks)]
    while len(level) > 1:
        level = [join(*level[first : first + _FAN_IN]) for first in range(0, len(level), _FAN_IN)]
    with ExitStack() as stack:
        if progress:
            from tqdm.dask import TqdmCallback

            stack.enter_context(TqdmCallback(desc="shrinkpath: reading"))
        hands: Hands = level[0].compute()
    return hands


def _summarize(
    dealer: Dealer, many_targets: bool, block: dict[str, Any], index: int, start: int | None
) -> Hands:
    try:
        check_indexes(X=block["X"], groups=block.get("groups"))
        chunk = read_dataset(
            block["X"],
            block["y"],
            sample_weight=block.get("sample_weight"),
            offset=block.get("offset"),
            many_targets=many_targets,
            allow_empty=True,
        )
        return dealer.split(chunk, block, index, start)
    except ValueError as error:
        first = "" if start is None else f", which starts at row {start}"
        raise ValueError(f"in block {index} of X{first}: {error}") from None
