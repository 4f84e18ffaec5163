"""A workload's numbers, as flat files that both Python and R read, and its objective."""

import pickle

import numpy as np
from scipy import sparse

from ..suite.data import make_data

FOLDS = 10


def write_problem(work, folder):
    X, y = make_data(
        work.n,
        work.p,
        terms=work.terms,
        shared=work.shared,
        lagged=work.lagged,
        density=work.density,
        family=work.family,
    )
    scale = mean_and_scale(X)[1]
    parts = {"x": X.data, "rows": X.indices, "starts": X.indptr} if work.density else {"x": X}
    folds = np.arange(work.n) % FOLDS
    parts.update(y=y, scale=scale, alphas=_alphas(work, X, y, scale), folds=folds)
    folder.mkdir(parents=True, exist_ok=True)
    for name, values in parts.items():
        np.asarray(values, float).tofile(folder / name)
    (folder / "workload.pickle").write_bytes(pickle.dumps(work))


def mean_and_scale(X):
    mean = X.mean(axis=0)
    return mean, np.sqrt(X.power(2).mean(axis=0) - mean**2) if sparse.issparse(X) else X.std(axis=0)


def _alphas(work, X, y, scale):
    if work.l1_ratio == 0:
        return np.geomspace(1e3, 1e-3, 100)
    first = np.abs((y - y.mean()) @ X / scale).max() / (work.n * work.l1_ratio)
    if work.task == "fit":
        return [first * (work.eps or 0.03)]
    return first * np.geomspace(1, work.eps or (1e-3 if work.n > work.p else 1e-2), 100)


class Problem:
    """What `write_problem` left in a folder."""

    def __init__(self, folder):
        self.folder = folder
        self.work = work = pickle.loads((folder / "workload.pickle").read_bytes())
        self.y, self.scale, self.alphas = map(self._read, ("y", "scale", "alphas"))
        self.folds = self._read("folds", int)
        if work.density:
            parts = self._read("x"), self._read("rows", np.int32), self._read("starts", np.int32)
            self.X = sparse.csc_array(parts, shape=(work.n, work.p))
        else:
            self.X = self._read("x").reshape(work.n, work.p)

    def _read(self, name, dtype=float):
        return np.fromfile(self.folder / name).astype(dtype, copy=False)

    def splits(self):
        held_out = (self.folds == fold for fold in range(FOLDS))
        return [(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in held_out]

    def write_solution(self, intercepts, coefs):
        """Saves (alpha, term, value) triples, where term 0 is the intercept, as glmnet.R does."""
        table = sparse.hstack([sparse.coo_array(intercepts[:, None]), sparse.coo_array(coefs)])
        table = table.tocoo()
        np.stack([table.row, table.col, table.data]).tofile(self.folder / "solution")

    def objectives(self):
        """The objective of the saved solution at each alpha. A missing alpha counts as all zero."""
        index, term, value = self._read("solution").reshape(3, -1)
        terms, position = np.unique(np.append(term, 0).astype(int), return_inverse=True)
        table = np.zeros((len(terms), len(self.alphas)))
        table[position[:-1], index.astype(int)] = value
        intercepts, coefs, used = table[0], table[1:], terms[1:] - 1

        X = self.X[:, used].tocsr() if self.work.density else self.X[:, used]
        blocks = (slice(start, start + 2048) for start in range(0, self.work.n, 2048))
        loss = sum(self._loss(X[rows] @ coefs + intercepts, self.y[rows]) for rows in blocks)
        standardized, mix = coefs * self.scale[used, None], self.work.l1_ratio
        penalty = (mix * np.abs(standardized) + (1 - mix) / 2 * standardized**2).sum(axis=0)
        return np.nan_to_num(loss / self.work.n + self.alphas * penalty, nan=np.inf)

    def _loss(self, eta, y):
        """Half the deviance of some rows, at each alpha."""
        if self.work.family == "binomial":
            return np.logaddexp(0, eta).sum(axis=0) - y @ eta
        if self.work.family == "poisson":
            return np.exp(eta).sum(axis=0) - y @ eta + y @ (np.log(np.maximum(y, 1)) - 1)
        eta -= y[:, None]
        return np.einsum("ij,ij->j", eta, eta) / 2
