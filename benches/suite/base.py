"""What the benchmarks share."""

from abc import ABC, abstractmethod

from .data import make_data

SHAPES = {"small": (200, 20), "tall": (40_000, 100), "wide": (200, 10_000)}
SIZES = ["small", "tall"]


def data_for(shape, **options):
    return make_data(*SHAPES[shape], **options)


class Benchmark(ABC):
    """Measures the time and the peak memory of the call that `prepare` returns.

    The memory is the whole process's, so it includes the libraries and the data.
    """

    repeat = (3, 10, 1.0)

    @abstractmethod
    def prepare(self, *params): ...

    def setup(self, *params):
        self.call = self.prepare(*params)

    def time_call(self, *params):
        self.call()

    def peakmem_call(self, *params):
        self.call()
