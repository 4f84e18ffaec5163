"""What the plots draw, read back from the axes."""

import io
import itertools
import sys

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import shrinkpath as sp


@pytest.fixture(autouse=True)
def _headless():
    matplotlib.use("agg")
    yield
    plt.close("all")


def problem(n_features=10):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, n_features)) * rng.uniform(0.5, 5, n_features)
    return X, X[:, :3] / X[:, :3].std(axis=0) @ [3, -2, 1] + rng.normal(size=80)


def drawn(ax):
    ax.figure.canvas.draw()
    return ax


def top_ticks(ax):
    (top,) = ax.child_axes
    return top.get_xticks(), [int(text.get_text()) for text in top.get_xticklabels()]


def test_the_path_plot_shows_standardized_coefficients_against_log_alpha():
    X, y = problem()
    path = sp.fit_path(X, y)
    ax = drawn(path.plot(labels=3))
    assert ax.get_xscale() == "log"
    assert [text.get_text() for text in ax.texts] == ["x0", "x1", "x2"]
    for column, line in enumerate(ax.lines[1:]):
        np.testing.assert_array_equal(line.get_xdata(), path.alphas)
        np.testing.assert_allclose(line.get_ydata(), path.coefs[:, column] * X[:, column].std())
    assert len(ax.collections[0].get_segments()) == 7


@pytest.mark.parametrize("fit", [sp.fit_path, sp.cross_validate_path])
def test_plots_use_the_given_axes_and_count_terms_on_top(fit):
    result = fit(*problem())
    path = getattr(result, "path", result)
    figure, (other, ax) = plt.subplots(1, 2)
    assert drawn(result.plot(ax=ax)) is ax
    assert plt.get_fignums() == [figure.number]
    assert not other.lines
    places, counts = top_ticks(ax)
    assert len(places) > 4
    assert counts == [np.count_nonzero(path.select(alpha=alpha).coef) for alpha in places]


@pytest.mark.parametrize(("n_features", "l1_ratio"), [(10, 1), (300, 1), (4000, 0)])
def test_names_neither_overlap_nor_leave_the_figure(n_features, l1_ratio):
    X, y = problem(n_features)
    frame = pd.DataFrame(X).add_prefix("a_rather_long_name_for_the_measurement_number_")
    ax = drawn(sp.fit_path(frame, y, l1_ratio=l1_ratio, alphas=20).plot())
    # An annotation's own extent would include its line.
    boxes = [matplotlib.text.Text.get_window_extent(text) for text in ax.texts]
    assert len(boxes) == 10
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))
    assert all(ax.figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_odd_names_stay_literal_text():
    names = ["$a$", r"$\broken{$", "_private", "<b>&", "two\nlines\x00"]
    X, y = problem(len(names))
    ax = drawn(sp.fit_path(pd.DataFrame(X, columns=names), y).plot())
    assert {text.get_text() for text in ax.texts} == {*names[:4], r"two\nlines\x00"}
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg := io.StringIO(), format="svg")
    assert all(f">{name}<" in svg.getvalue() for name in (*names[:3], "&lt;b&gt;&amp;"))


def test_the_curve_has_error_bars_and_both_choices():
    result = sp.cross_validate_path(*problem(), alphas=20)
    ax = drawn(result.plot())
    points, _caps, (bars,) = ax.containers[0]
    np.testing.assert_array_equal(points.get_ydata(), result.mean_loss)
    lengths = np.diff(np.array(bars.get_segments())[:, :, 1]).ravel()
    np.testing.assert_allclose(lengths, 2 * result.std_error)
    marks = [line.get_xdata()[0] for line in ax.lines[-2:]]
    assert marks == [result.alpha_min, result.alpha_1se]
    assert "mean squared error" in ax.get_ylabel()


@pytest.mark.parametrize("alphas", [[0.1], [0.0], [1.0, 0.03, 0.0], [1e6, 1e5], [0.5, 0.5]])
def test_every_alpha_of_an_unusual_path_is_in_view(alphas):
    result = sp.cross_validate_path(*problem(), alphas=alphas)
    for ax in (drawn(result.plot()), drawn(result.path.plot())):
        left, right = ax.get_xlim()
        assert right <= min(alphas) <= max(alphas) <= left
        points = [(alpha, 0) for alpha in alphas]
        below, above = (axes.transData.transform(points)[:, 0] for axes in (ax, *ax.child_axes))
        np.testing.assert_allclose(above, below)


def test_a_bad_count_of_labels_is_refused():
    path = sp.fit_path(*problem())
    with pytest.raises(ValueError, match="labels"):
        path.plot(labels=-1)
    with pytest.raises(TypeError, match="labels"):
        path.plot(labels=["a"])


def test_a_missing_matplotlib_names_the_extra(monkeypatch):
    monkeypatch.delitem(sys.modules, "shrinkpath._results.plots", raising=False)
    monkeypatch.setitem(sys.modules, "matplotlib.axes", None)
    with pytest.raises(ImportError, match=r"shrinkpath\[plot\]"):
        sp.fit_path(*problem()).plot()
