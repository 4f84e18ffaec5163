"""Deals rows or groups to folds one block at a time, with no shuffle and no second pass."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np

from .._fitting.splits import deal
from .._input import Dataset, level_name, read_labelled_groups
from .._types import Indices
from .alignment import require_room
from .moments import ONE_THREAD, Moments, merged, of_rows

# Groups are kept apart, to be dealt evenly at the end, while there are at most this many for each
# fold and their moments take at most this many bytes. Beyond that, a hash is even enough.
_GROUPS_PER_FOLD = 16
_GROUP_BYTES = 2**27


class Hands(NamedTuple):
    """The moments of some blocks, by fold, or by the label of a group that has no fold yet."""

    parts: dict[Any, Moments]
    by_group: bool = False


@dataclass(frozen=True)
class Dealer:
    """A block with `groups` is dealt by group, one with `folds` as they say, and others by row."""

    n_folds: int = 1
    seed: int = 0

    def split(self, chunk: Dataset, block: dict[str, Any], index: int, start: int | None) -> Hands:
        n_rows, n_features = chunk.matrix.shape
        require_room(n_features, self.n_folds)
        if self.n_folds == 1:
            return Hands({0: of_rows(chunk, ONE_THREAD)})
        if "groups" in block:
            codes, labels = read_labelled_groups(block["groups"], n_rows)
            if self._keeps_apart(len(labels), n_features):
                return Hands(_by_code(chunk, codes, labels), by_group=True)
            folds = np.array([self._hashed(label) for label in labels])[codes]
        elif "folds" in block:
            folds = block["folds"]
        else:
            # Carrying on from the block before spreads the remainders of short blocks.
            turns = np.arange(n_rows) + (index * n_rows if start is None else start)
            folds = np.random.default_rng([self.seed, index]).permutation(turns % self.n_folds)
        return Hands(_by_code(chunk, folds, range(self.n_folds)))

    def join(self, *hands: Hands) -> Hands:
        labels = {label for hand in hands for label in hand.parts}
        widest = max((part.n_features for hand in hands for part in hand.parts.values()), default=0)
        by_group = all(hand.by_group for hand in hands) and self._keeps_apart(len(labels), widest)
        return Hands(
            _gathered(
                (self._hashed(key) if hand.by_group and not by_group else key, part)
                for hand in hands
                for key, part in hand.parts.items()
            ),
            by_group,
        )

    def finish(self, hands: Hands, random_state: Any) -> list[Moments]:
        """The moments of each fold."""
        parts = hands.parts
        if hands.by_group:
            labels = sorted(label for label, part in parts.items() if part.data.count)
            self._require_enough(len(labels), "groups")
            # As in memory, so that both make the same folds.
            sizes = np.array([parts[label].data.count for label in labels])
            dealt = dict(zip(labels, deal(self.n_folds, random_state, [-sizes]), strict=True))
            parts = _gathered((dealt.get(label, 0), part) for label, part in parts.items())
        self._require_enough(sum(part.data.count for part in parts.values()), "rows")
        if len(parts) < self.n_folds or not all(part.data.count for part in parts.values()):
            raise ValueError(
                f"one of the {self.n_folds} folds of cv has no row of positive weight; use fewer "
                "folds or another random_state"
            )
        return [parts[fold] for fold in range(self.n_folds)]

    def _require_enough(self, count: int, units: str) -> None:
        if count < self.n_folds:
            raise ValueError(
                f"cv={self.n_folds} asks for more folds than there are {units} ({count})"
            )

    def _keeps_apart(self, n_groups: int, n_features: int) -> bool:
        affordable = min(_GROUPS_PER_FOLD * self.n_folds, _GROUP_BYTES / 8 / (n_features + 1) ** 2)
        return n_groups <= max(self.n_folds, affordable)

    def _hashed(self, label: object) -> int:
        # Python's own hash of text differs between processes.
        text = f"{self.seed}:{level_name(label)}".encode(errors="surrogatepass")
        return int.from_bytes(blake2b(text, digest_size=8).digest()) % self.n_folds


def _by_code(chunk: Dataset, codes: Indices, keys: Sequence[Any]) -> dict[Any, Moments]:
    present = np.flatnonzero(np.bincount(codes)).tolist()
    return {keys[code]: of_rows(chunk, ONE_THREAD, codes == code) for code in present}


def _gathered(keyed: Iterable[tuple[Any, Moments]]) -> dict[Any, Moments]:
    lists = defaultdict(list)
    for key, part in keyed:
        lists[key].append(part)
    return {key: merged(parts) for key, parts in lists.items()}
