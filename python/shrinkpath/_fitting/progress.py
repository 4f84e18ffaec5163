"""The optional progress bar."""

from typing import Any, Self


class Progress:
    """A tqdm bar if `shown`, and otherwise nothing."""

    def __init__(self, shown: bool, total: int, unit: str) -> None:
        self._bar: Any = None
        self._done = 0
        if shown:
            from tqdm.auto import tqdm

            self._bar = tqdm(total=total, unit=unit, desc="shrinkpath")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def show(self, under_way: int) -> None:
        """Counts units of a step that has not ended."""
        if self._bar is not None:
            self._bar.update(self._done + under_way - self._bar.n)

    def finish(self, count: int = 1) -> None:
        self._done += count
        self.show(0)

    def add_work(self, count: int) -> None:
        if self._bar is not None:
            self._bar.total += count
