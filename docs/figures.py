"""Draws the figures of why-it-works.md. Every solution in them comes from shrinkpath.

python docs/figures.py [FOLDER]   writes the images (by default to docs/figures/)
python docs/figures.py --explore  opens four of them with sliders for alpha and l1_ratio
"""

import argparse
from functools import cache
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.widgets import Slider
from scipy.stats import norm
from sklearn.datasets import load_diabetes

import shrinkpath as sp

PENALTIES = {"ridge": 0.0, "elastic net": 0.5, "lasso": 1.0}
# Solves the objective exactly as it is written, with no centring or scaling.
PLAIN = {"standardize": False, "fit_intercept": False}
TRUE_COEF = 0.4


@cache
def diabetes():
    """With y in standard deviations, one range of alpha suits every penalty."""
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    return X, y / y.std()


def solve(X, y, alpha, l1_ratio, **options):
    return sp.fit_path(X, y, alphas=[alpha], l1_ratio=l1_ratio, **options).coefs[0]


def draw_geometry(ax, alpha, l1_ratio):
    X = np.linalg.cholesky(2 * np.array([[1.0, 0.4], [0.4, 1.0]])).T
    least_squares = np.array([1.6, 0.45])
    y = X @ least_squares
    coef = solve(X, y, alpha, l1_ratio, **PLAIN)

    def loss(b):
        return ((b @ X.T - y) ** 2).mean(axis=-1) / 2

    def penalty(b):
        return (l1_ratio * np.abs(b) + (1 - l1_ratio) / 2 * b**2).sum(axis=-1)

    across, up = np.linspace(-1.2, 2.8, 401), np.linspace(-1.3, 1.7, 301)
    plane = np.stack(np.meshgrid(across, up), axis=-1)
    if coef.any():
        ax.contourf(across, up, penalty(plane), [-1, penalty(coef)], colors="C0", alpha=0.3)
    ax.contour(across, up, loss(plane), loss(coef) * np.array([0.15, 0.5, 1]), colors="C1")
    ax.axhline(0, color="0.6", linewidth=0.6)
    ax.axvline(0, color="0.6", linewidth=0.6)
    ax.plot(*least_squares, "+", color="C1", label="least squares")
    ax.plot(*coef, "ko", label=f"solution ({coef[0]:.2f}, {coef[1]:.2f})")
    ax.set(xlabel="$b_1$", ylabel="$b_2$", aspect="equal")
    ax.legend(loc="lower right", fontsize=8)


def bias_and_variance(alphas, l1_ratio):
    """Of the estimate from one observation y = TRUE_COEF + noise, at each alpha."""
    noise = norm.ppf((np.arange(400) + 0.5) / 400)
    draws = TRUE_COEF + noise / noise.std()
    # With X the identity, each coefficient is a problem of its own, at alpha times the rows.
    path = sp.fit_path(
        np.eye(len(draws)), draws, alphas=alphas / len(draws), l1_ratio=l1_ratio, **PLAIN
    )
    estimates = path.coefs[::-1]
    return (estimates.mean(axis=1) - TRUE_COEF) ** 2, estimates.var(axis=1)


def draw_bias_variance(ax, alpha, l1_ratio):
    alphas = np.unique(np.append(np.geomspace(1e-3, 100, 60), alpha))
    bias, variance = bias_and_variance(alphas, l1_ratio)
    error = bias + variance
    ax.semilogx(alphas, bias, label="squared bias")
    ax.semilogx(alphas, variance, label="variance")
    ax.semilogx(alphas, error, "k", label="their sum")
    here = error[alphas == alpha][0]
    ax.plot(alpha, here, "ko", label=f"{here:.3f} at alpha {alpha:.3g}")
    ax.set(xlabel="alpha", ylabel="expected squared error")
    ax.legend(fontsize=8)


@cache
def cross_validated(l1_ratio):
    return sp.cross_validate_path(*diabetes(), l1_ratio=l1_ratio, alphas=np.geomspace(1e-3, 100))


def draw_path(ax, alpha, l1_ratio):
    cross_validated(l1_ratio).path.plot(ax)
    ax.axvline(alpha, color="k")


def draw_curve(ax, alpha, l1_ratio):
    cross_validated(l1_ratio).plot(ax)
    ax.axvline(alpha, color="k")


def panels(count, **options):
    size = (max(3.4 * count, 6), 3.3)
    return plt.subplots(1, count, figsize=size, layout="constrained", **options)


def geometry():
    figure, axes = panels(3)
    for ax, (name, l1_ratio) in zip(axes, PENALTIES.items(), strict=True):
        draw_geometry(ax, 0.7, l1_ratio)
        ax.set_title(name)
    return figure


def singular_directions():
    figure, ax = panels(1)
    for alpha in (1, 30, 300, 3000):
        ridge = sp.RidgeCV(alphas=[alpha]).fit(*diabetes())
        ax.plot(ridge.singular_values_, ridge.shrinkage_, "o-", label=f"alpha {alpha}")
    ax.set(xlabel="singular value of the standardized X", ylabel="share of least squares kept")
    ax.legend(fontsize=8)
    return figure


def bias_variance():
    figure, ax = panels(1)
    draw_bias_variance(ax, 1 / TRUE_COEF**2, 0.0)
    return figure


def duplicates():
    rng = np.random.default_rng(0)
    x = rng.normal(size=200)
    X, y = np.column_stack([x, x]), 2 * x + rng.normal(size=200)
    figure, axes = panels(3, sharey=True)
    for ax, (name, l1_ratio) in zip(axes, PENALTIES.items(), strict=True):
        path = sp.fit_path(X, y, l1_ratio=l1_ratio, alphas=np.geomspace(0.01, 100))
        ax.semilogx(path.alphas, path.coefs[:, 0], linewidth=3, label="a column")
        ax.semilogx(path.alphas, path.coefs[:, 1], "--", label="its copy")
        ax.set(title=name, xlabel="alpha")
        ax.invert_xaxis()
    axes[0].set_ylabel("coefficient")
    axes[0].legend(fontsize=8)
    return figure


def wrong_support():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1200, 3))
    X[:, 2] = 0.7 * (X[:, 0] + X[:, 1]) + 0.14 * X[:, 2]
    y = X[:, 0] + X[:, 1] + 0.5 * rng.normal(size=1200)
    result = sp.cross_validate_path(X[:200], y[:200], eps=1e-3)
    path, model = result.path, result.select("1se")
    figure, (left, right) = panels(2)
    for coefs, name in zip(path.coefs.T, ("cause 1", "cause 2", "proxy (true 0)"), strict=True):
        left.semilogx(path.alphas, coefs, label=name)
    left.axvline(model.alpha, color="k", linestyle=":", label="alpha_1se")
    left.set(xlabel="alpha", ylabel="coefficient")
    left.invert_xaxis()
    left.legend(fontsize=8)
    predicted, observed = model.predict(X[200:]), y[200:]
    best = X[200:, 0] + X[200:, 1]
    fitted, true = (1 - np.mean((observed - p) ** 2) / observed.var() for p in (predicted, best))
    right.plot(predicted, observed, ".", markersize=2)
    right.set(xlabel="prediction for new rows", ylabel="y")
    right.set_title(f"$R^2$ {fitted:.2f}; the true model has {true:.2f}", fontsize=10)
    return figure


def prior_and_decay():
    figure, (left, right) = panels(2)
    observed, prior_sd, b = 2.0, 0.8, np.linspace(-2.5, 4.5, 400)
    prior, likelihood = norm.pdf(b, 0, prior_sd), norm.pdf(b, observed)
    left.plot(b, prior, label="prior")
    left.plot(b, likelihood, label="likelihood")
    left.plot(b, prior * likelihood / np.trapezoid(prior * likelihood, b), label="posterior")
    ridge = solve([[1.0]], [observed], 1 / prior_sd**2, 0.0, **PLAIN)[0]
    left.axvline(ridge, color="k", linestyle=":", label="ridge")
    left.set(xlabel="coefficient", ylabel="density")
    left.legend(fontsize=8)

    X, y = (np.asarray((data - data.mean()) / data.std()) for data in diabetes())
    alpha, rate, steps = 0.5, 0.05, [np.zeros(X.shape[1])]
    for _ in range(100):
        gradient = X.T @ (X @ steps[-1] - y) / len(y)
        steps.append((1 - rate * alpha) * steps[-1] - rate * gradient)
    right.plot(steps, color="C0", linewidth=1)
    right.plot([100] * X.shape[1], solve(X, y, alpha, 0.0, **PLAIN), "k.", label="ridge")
    right.set(xlabel="gradient steps with weight decay", ylabel="coefficient")
    right.legend(fontsize=8, loc=(0.6, 0.58))
    return figure


FIGURES = (geometry, singular_directions, bias_variance, duplicates, wrong_support, prior_and_decay)
EXPLORED = {
    "geometry": draw_geometry,
    "bias and variance": draw_bias_variance,
    "path (diabetes)": draw_path,
    "cross-validation (diabetes)": draw_curve,
}


def explorer():
    """The figure and its two sliders, which respond only while something refers to them."""
    figure = plt.figure(figsize=(11, 8.5))
    top = figure.add_gridspec(2, 2, bottom=0.16, top=0.95, hspace=0.45, wspace=0.35)
    axes = top.subplots().ravel()
    alpha = Slider(figure.add_axes((0.2, 0.05, 0.6, 0.025)), "log10 alpha", -3, 2, valinit=-0.3)
    l1_ratio = Slider(
        figure.add_axes((0.2, 0.015, 0.6, 0.025)), "l1_ratio", 0, 1, valinit=1, valstep=0.05
    )

    def redraw(_value=None):
        for ax, (title, draw) in zip(axes, EXPLORED.items(), strict=True):
            ax.clear()
            draw(ax, 10**alpha.val, float(l1_ratio.val))
            ax.set_title(title)
        figure.canvas.draw_idle()

    alpha.on_changed(redraw)
    l1_ratio.on_changed(redraw)
    redraw()
    return figure, alpha, l1_ratio


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parent / "figures")
    parser.add_argument("--explore", action="store_true", help="open figures with sliders")
    options = parser.parse_args(arguments)
    if options.explore:
        _figure, *_sliders = explorer()
        plt.show()
        return
    options.folder.mkdir(parents=True, exist_ok=True)
    for draw in FIGURES:
        figure = draw()
        figure.savefig(options.folder / f"{draw.__name__.replace('_', '-')}.png", dpi=90)
        plt.close(figure)


if __name__ == "__main__":
    main()
