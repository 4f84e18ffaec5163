"""Data that is larger than memory: mergeable moments, and one pass over a Dask collection."""

from .moments import Moments
from .sources import read_fold_source, read_source

__all__ = ["Moments", "read_fold_source", "read_source"]
