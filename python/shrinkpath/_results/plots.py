"""Draws a path and a cross-validation curve. Importing this module needs matplotlib."""

from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from .._types import Floats, Indices
from .tables import loss_name
from .text import printable

try:
    from matplotlib.axes import Axes
    from matplotlib.collections import LineCollection
except ImportError as error:
    raise ImportError("plots need matplotlib: pip install 'shrinkpath[plot]'") from error

if TYPE_CHECKING:
    from .cv_result import CVResult
    from .path import Path

# The colours of matplotlib's default cycle, with its grey last: grey is for unnamed terms.
_COLORS = ("C0", "C1", "C2", "C3", "C4", "C5", "C6", "C8", "C9", "0.25")
_LABEL_POINTS = 8
_COUNT_TICKS = 8


def _use_log_scale(ax: Axes, alphas: Floats) -> None:
    if alphas[-1] > 0:
        ax.set_xscale("log")
    else:
        # Zero has no logarithm, so the scale is linear below the smallest positive decade.
        smallest = alphas[alphas > 0].min() if alphas[0] > 0 else 1.0
        ax.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(smallest)), linscale=0.5)


def _alpha_axes(path: "Path", ax: Axes | None) -> Axes:
    """Axes with alpha falling to the right on a log scale, and term counts on top."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(8, 4.8), layout="constrained")[1]
    # Not `secondary_xaxis`, which cannot follow a symlog scale.
    top = ax.inset_axes((0, 1, 1, 1e-9))
    top.yaxis.set_visible(False)
    top.xaxis.tick_top()
    top.xaxis.set_label_position("top")
    ax.callbacks.connect("xlim_changed", lambda ax: top.set_xlim(ax.get_xlim()))
    alphas = path.alphas
    for axes, label in ((top, "nonzero terms"), (ax, "alpha")):
        _use_log_scale(axes, alphas)
        axes.set_xlabel(label)

    scale = ax.xaxis.get_transform()
    places = scale.transform(alphas)
    even = np.linspace(places[0], places[-1], _COUNT_TICKS)
    ticks = np.unique(np.abs(places - even[:, None]).argmin(axis=1))
    top.set_xticks(alphas[ticks], [f"{count:,}" for count in path.n_nonzero[ticks]])
    top.minorticks_off()
    margin = 0.01 * (places[0] - places[-1]) or 0.5
    ax.set_xlim(*scale.inverted().transform(np.array([places[0] + margin, places[-1] - margin])))
    return ax


def _spread(heights: Floats, gap: float) -> Floats:
    """The nearest heights in [0, 1] that keep their order and are `gap` apart."""
    from scipy.optimize import isotonic_regression

    order = np.argsort(heights, kind="stable")
    steps = gap * np.arange(len(heights))
    fitted = isotonic_regression(heights[order] - steps).x
    spread = np.empty_like(heights)
    spread[order] = np.clip(fitted, gap / 2, 1 - gap / 2 - steps[-1]) + steps
    return spread


def _name_ends(ax: Axes, alpha: float, ends: Floats, names: list[str]) -> None:
    """Writes each name in the right margin, tied to the end of its line."""
    low, high = ax.get_ylim()
    axes_points = ax.bbox.height * 72 / ax.figure.dpi
    gap = min(1.4 * _LABEL_POINTS / axes_points, 1 / len(names))
    heights = _spread((ends - low) / (high - low), gap)
    for rank, name in enumerate(names):
        color = _COLORS[rank % len(_COLORS)]
        ax.annotate(
            printable(name, 36),
            (alpha, ends[rank]),
            (1.03, heights[rank]),
            textcoords="axes fraction",
            arrowprops={"arrowstyle": "-", "color": color, "lw": 0.5, "relpos": (0, 0.5)},
            color=color,
            fontsize=_LABEL_POINTS,
            va="center",
            # A column's name is never a formula.
            parse_math=False,
            usetex=False,
        )


def _by_importance(curves: Floats) -> Indices:
    """Takes turns between the terms that lead along the path and those largest at its end."""
    sizes = np.abs(curves)
    lead = (sizes / sizes.max(axis=0, initial=np.finfo(float).tiny)).sum(axis=1)
    along, at_end = (
        np.argsort(np.argsort(-score, kind="stable")) for score in (lead, sizes[:, -1])
    )
    return np.lexsort((along, np.minimum(along, at_end)))


def plot_path(path: "Path", ax: Axes | None, labels: int) -> Axes:
    if not isinstance(labels, Integral):
        raise TypeError(f"labels must be an integer, not {labels!r}")
    if labels < 0:
        raise ValueError(f"labels must be at least 0, not {labels}")
    setting, alphas = path.setting, path.alphas
    columns, coefs = path.solutions.compact(setting.schema.n_features)
    curves = (coefs * setting.scale[columns]).T
    order = _by_importance(curves)
    leading, others = order[:labels], order[labels:]

    ax = _alpha_axes(path, ax)
    ax.set_ylabel("standardized coefficient" if setting.standardize else "coefficient")
    ax.axhline(0, color="0.6", linewidth=0.6)
    is_point = len(alphas) == 1
    if is_point:
        ax.plot(np.repeat(alphas, len(others)), curves[others, 0], ".", color="0.75")
    elif len(others):
        # One artist for them all: a ridge path can have many thousands.
        points = np.stack(np.broadcast_arrays(alphas, curves[others]), axis=-1)
        ax.add_collection(LineCollection(list(points), colors="0.75", linewidths=0.6), False)
        ax.update_datalim(points.reshape(-1, 2))
    for rank, term in enumerate(leading):
        color = _COLORS[rank % len(_COLORS)]
        ax.plot(alphas, curves[term], color=color, marker="o" if is_point else "", zorder=3)
    ax.autoscale_view()
    if len(leading):
        names = setting.schema.labels
        _name_ends(ax, alphas[-1], curves[leading, -1], [names[j] for j in columns[leading]])
    return ax


def plot_curve(result: "CVResult", ax: Axes | None) -> Axes:
    ax = _alpha_axes(result.path, ax)
    shown = np.isfinite(result.mean_loss)
    ax.errorbar(
        result.alphas[shown],
        result.mean_loss[shown],
        result.std_error[shown],
        fmt="o",
        markersize=3,
        color="C3",
        ecolor="0.7",
        elinewidth=0.8,
    )
    for rule, alpha, style in (("min", result.alpha_min, "--"), ("1se", result.alpha_1se, ":")):
        label = f"alpha_{rule} = {alpha:.3g}"
        ax.axvline(alpha, color="0.2", linestyle=style, linewidth=1.2, label=label)
    ax.set_ylabel(f"held-out {loss_name(result)}", parse_math=False, usetex=False)
    ax.legend()
    return ax
