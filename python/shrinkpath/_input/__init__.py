"""The one path from whatever the caller holds to the arrays that the core reads."""

from .blocks import map_row_blocks, no_rows, row_blocks
from .dataset import Dataset, read_dataset
from .design import raise_if_not_finite, read_design
from .levels import level_name, sorted_levels
from .messages import listing
from .numeric import is_dask
from .schema import Schema
from .vectors import check_indexes, read_groups, read_labelled_groups, read_offset

__all__ = [
    "Dataset",
    "Schema",
    "check_indexes",
    "is_dask",
    "level_name",
    "listing",
    "map_row_blocks",
    "no_rows",
    "raise_if_not_finite",
    "read_dataset",
    "read_design",
    "read_groups",
    "read_labelled_groups",
    "read_offset",
    "row_blocks",
    "sorted_levels",
]
