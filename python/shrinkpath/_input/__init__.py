"""The one path from whatever the caller holds to the arrays that the core reads."""

from .dataset import Dataset, read_dataset
from .design import raise_if_not_finite, read_design
from .levels import sorted_levels
from .numeric import is_dask
from .schema import Schema
from .vectors import check_indexes, read_groups, read_offset

__all__ = [
    "Dataset",
    "Schema",
    "check_indexes",
    "is_dask",
    "raise_if_not_finite",
    "read_dataset",
    "read_design",
    "read_groups",
    "read_offset",
    "sorted_levels",
]
