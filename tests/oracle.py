"""The objective, its optimality conditions and its dual, in plain numpy from the raw data.

Nothing here uses shrinkpath, so it is an independent check of what the solver returns.
"""

import numpy as np
from scipy import sparse
from scipy.special import expit, kl_div, xlogy

FAMILIES = ("gaussian", "binomial", "poisson")


def make_data(n, p, family="gaussian", *, seed=0, correlation=0.3, density=1.0, terms=5, noise=1.0):
    """Dense X whose columns have their own units and means, and a y that uses a few of them."""
    rng = np.random.default_rng(seed)
    Z = np.sqrt(1 - correlation) * rng.standard_normal((n, p))
    Z += np.sqrt(correlation) * rng.standard_normal((n, 1))
    present = rng.random((n, p)) < density if density < 1 else True
    X = (Z + rng.uniform(-2, 2, p)) * rng.uniform(0.2, 5, p) * present
    return X, make_response(Z * present, family, rng, terms=terms, noise=noise)


def make_sparse_data(n, p, family="gaussian", *, density, seed=0, terms=20):
    rng = np.random.default_rng(seed)
    count = int(n * p * density)
    places = rng.integers(n, size=count), rng.integers(p, size=count)
    X = sparse.csc_array((rng.exponential(size=count), places), shape=(n, p))
    return X, make_response(X, family, rng, terms=terms, noise=0.5)


def make_response(X, family, rng, *, terms, noise):
    n, p = X.shape
    truth = np.zeros(p)
    truth[:terms] = (rng.uniform(0.5, 1.5, p) * rng.choice([-1, 1], p))[:terms]
    signal = X @ truth
    signal = (signal - signal.mean()) / (signal.std() or 1)
    if family == "gaussian":
        return 3 + 2 * signal + noise * rng.standard_normal(n)
    y = rng.binomial(1, expit(1.5 * signal)) if family == "binomial" else None
    if family == "poisson":
        y = rng.poisson(np.exp(0.5 + 0.6 * np.clip(signal, -5, 5)))
    y[:2] = 0, 1  # However few the rows, the null model exists.
    return y.astype(float)


def make_options(n, p, *, seed=0):
    """A value for every option that is an array. The first two rows keep their weight."""
    rng = np.random.default_rng(seed + 1)
    weights = rng.uniform(0.2, 3, n)
    weights[2:][rng.random(n - 2) < 0.1] = 0
    return {
        "sample_weight": weights,
        "offset": rng.normal(0, 0.3, n),
        "penalty_factor": rng.uniform(0.3, 3, p),
        "bounds": (rng.choice([-np.inf, -0.1, 0], p), rng.choice([np.inf, np.inf, 0.15, 0], p)),
    }


def mean_of(eta, family):
    return {"gaussian": np.asarray, "binomial": expit, "poisson": np.exp}[family](eta)


def unit_deviance(y, eta, family):
    if family == "gaussian":
        return (y - eta) ** 2
    if family == "binomial":
        return 2 * np.logaddexp(0, np.where(y == 1, -eta, eta))
    return 2 * (xlogy(y, y) - y * eta - y + np.exp(eta))


def column_moments(X, weights):
    """Weighted means and standard deviations, the latter exactly 0 for a constant column."""
    if sparse.issparse(X):
        mean, counted = X.T @ weights, X[weights > 0]
        varies = (counted.max(axis=0) - counted.min(axis=0)).toarray().ravel() > 0
        return mean, varies * np.sqrt(np.maximum(X.multiply(X).T @ weights - mean**2, 0))
    origin = X[np.argmax(weights > 0)]
    shift = weights @ (X - origin)
    return origin + shift, np.sqrt(weights @ (X - origin - shift) ** 2)


class Problem:
    """Takes the arguments of `fit_path` that define the objective."""

    def __init__(
        self,
        X,
        y,
        *,
        family="gaussian",
        l1_ratio=1.0,
        sample_weight=None,
        offset=None,
        standardize=True,
        fit_intercept=True,
        penalty_factor=None,
        bounds=None,
    ):
        n, p = np.shape(X)
        self.X = sparse.csc_array(X, dtype=float) if sparse.issparse(X) else np.asarray(X, float)
        self.y = np.asarray(y, float)
        self.family, self.l1_ratio, self.fit_intercept = family, l1_ratio, fit_intercept
        weights = np.ones(n) if sample_weight is None else np.asarray(sample_weight, float)
        self.weights = weights / weights.sum()
        self.offset = np.zeros(n) if offset is None else offset

        mean, deviation = column_moments(self.X, self.weights)
        self.center = mean if fit_intercept else np.zeros(p)
        self.spread = np.hypot(deviation, mean - self.center)
        factor = np.ones(p) if penalty_factor is None else np.asarray(penalty_factor, float)
        self.excluded = np.isinf(factor) | (self.spread == 0)
        self.spread[self.excluded] = 1
        self.factor = np.where(self.excluded, 1, factor)
        self.scale = np.where(deviation > 0, deviation, self.spread) if standardize else np.ones(p)
        lower, upper = (-np.inf, np.inf) if bounds is None else bounds
        self.lower = np.where(self.excluded, 0, lower)
        self.upper = np.where(self.excluded, 0, upper)

    def penalties(self, alpha):
        """The multipliers of |b| and of b^2 / 2."""
        strength = alpha * self.factor * self.scale
        return strength * self.l1_ratio, strength * (1 - self.l1_ratio) * self.scale

    def predictor(self, coef, intercept):
        return self.X @ coef + intercept + self.offset

    def loss(self, coef, intercept):
        eta = self.predictor(coef, intercept)
        return self.weights @ unit_deviance(self.y, eta, self.family) / 2

    def objective(self, alpha, coef, intercept):
        l1, l2 = self.penalties(alpha)
        return self.loss(coef, intercept) + l1 @ np.abs(coef) + l2 @ coef**2 / 2

    def residuals(self, coef, intercept):
        return self.y - mean_of(self.predictor(coef, intercept), self.family)

    def correlations(self, residuals):
        """The negative gradient of the loss, along centred columns if there is an intercept."""
        weighted = self.weights * residuals
        return self.X.T @ weighted - self.center * weighted.sum()

    def violation(self, alpha, coef, intercept):
        """The steepest feasible descent along the intercept or one column of unit size."""
        residuals = self.residuals(coef, intercept)
        l1, l2 = self.penalties(alpha)
        pull = self.correlations(residuals) - l2 * coef
        up = np.where(coef < self.upper, pull - np.where(coef < 0, -l1, l1), 0)
        down = np.where(coef > self.lower, -pull - np.where(coef > 0, -l1, l1), 0)
        level = abs(self.weights @ residuals) if self.fit_intercept else 0
        return max(level, (np.maximum(up, down) / self.spread).max())

    def relative_gap(self, alpha, coef, intercept):
        """The duality gap over the objective, at the best multiple of the residuals tried.

        Unpenalized terms and the intercept are taken as solved: `violation` checks them.
        """
        residuals = self.residuals(coef, intercept)
        l1, l2 = self.penalties(alpha)
        pull = np.where(self.factor > 0, self.correlations(residuals), 0)
        unbounded = np.isinf(np.where(pull > 0, self.upper, self.lower))
        limiting = unbounded & (l1 > 0) & (np.abs(pull) > l1)
        feasible = (l1[limiting] / np.abs(pull[limiting])).min(initial=1) * (1 - 1e-15)

        def gap(share):
            excess = np.sign(pull) * np.maximum(share * np.abs(pull) - l1, 0)
            with np.errstate(divide="ignore", invalid="ignore"):
                best = np.clip(np.where(excess == 0, 0, excess / l2), self.lower, self.upper)
            if np.isinf(best).any():
                return np.inf
            conjugate = excess @ best - l2 @ best**2 / 2
            penalty = l1 @ np.abs(coef) + l2 @ coef**2 / 2
            divergence = self._divergence(self.y - share * residuals, coef, intercept)
            return divergence + penalty + conjugate - share * pull @ coef

        return min(gap(1), gap(feasible)) / self.objective(alpha, coef, intercept)

    def _divergence(self, dual_mean, coef, intercept):
        eta = self.predictor(coef, intercept)
        mean = mean_of(eta, self.family)
        if self.family == "gaussian":
            return self.weights @ (dual_mean - mean) ** 2 / 2
        terms = kl_div(np.maximum(dual_mean, 0), mean)
        if self.family == "binomial":
            terms += kl_div(np.maximum(1 - dual_mean, 0), expit(-eta))
        return self.weights @ np.where(self.weights > 0, terms, 0)

    @property
    def size_of_y(self):
        return np.sqrt(self.weights @ (np.abs(self.y) + np.abs(self.offset)) ** 2)


def points(path):
    """Each (alpha, coef, intercept) of a path."""
    return list(zip(path.alphas, path.coefs, path.intercepts, strict=True))


def assert_feasible(problem, path):
    coefs = path.coefs
    assert np.isfinite(coefs).all()
    assert np.isfinite(path.intercepts).all()
    assert (coefs >= problem.lower).all()
    assert (coefs <= problem.upper).all()
    assert problem.fit_intercept or not path.intercepts.any()


def assert_optimal(problem, path):
    """The promise for dense X with up to 2,000 terms and for small sparse problems."""
    assert_feasible(problem, path)
    assert path.converged.all()
    # Violations are measured on columns of unit size, alpha on columns divided by their scale.
    share_of_alpha = 0 if problem.family == "gaussian" else 1e-4
    share_of_alpha *= max(1, (problem.scale / problem.spread).max())
    for alpha, coef, intercept in points(path):
        allowed = 1e-9 * problem.size_of_y + share_of_alpha * alpha
        violation = problem.violation(alpha, coef, intercept)
        assert violation <= allowed, f"violation {violation:.3g} at alpha {alpha:.3g}"


def assert_certified(problem, path, tol=1e-4):
    """The promise for every problem: a duality gap within `tol` of the objective."""
    assert_feasible(problem, path)
    assert path.converged.all()
    assert (path.dual_gaps <= tol).all()
    for alpha, coef, intercept in points(path):
        gap = problem.relative_gap(alpha, coef, intercept)
        assert gap <= 1.01 * tol + 1e-9, f"gap {gap:.3g} at alpha {alpha:.3g}"


def ridge_solution(problem, alpha):
    """The Gaussian coefficients and intercept with no L1 part or bounds, by least squares."""
    X = problem.X.toarray() if sparse.issparse(problem.X) else problem.X
    y = problem.y - problem.offset
    level = problem.weights @ y if problem.fit_intercept else 0
    kept, root = ~problem.excluded, np.sqrt(problem.weights)
    design = (root[:, None] * (X - problem.center) / problem.scale)[:, kept]
    stacked = np.vstack([design, np.diag(np.sqrt(alpha * problem.factor[kept]))])
    coef = np.zeros(X.shape[1])
    coef[kept] = np.linalg.lstsq(stacked, np.r_[root * (y - level), np.zeros(kept.sum())])[0]
    coef /= problem.scale
    return coef, level - problem.center @ coef
