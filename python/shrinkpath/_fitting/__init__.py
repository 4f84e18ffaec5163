"""From checked data to results: standardization, grids, folds and the calls to the solver."""
