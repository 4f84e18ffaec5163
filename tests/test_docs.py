"""The manual's code, its links and figures, and the demo."""

import re
import runpy
import sys
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest

import shrinkpath as sp
from shrinkpath import demo

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def read(page):
    return page.read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def _headless_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def figures():
    return runpy.run_path(str(ROOT / "docs" / "figures.py"))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in read(page)], ids=lambda page: page.name
)
def test_every_python_block_runs(page):
    text, namespace = read(page), {"__name__": "__main__"}
    blocks = list(BLOCK.finditer(text))
    assert len(blocks) == text.count("```python"), "a block is indented or not closed"
    for block in blocks:
        # The blank lines make a traceback point at the page's own line.
        source = "\n" * text.count("\n", 0, block.start(1)) + block[1]
        exec(compile(source, str(page), "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)", BLOCK.sub("", read(page)))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_names_everything_public():
    reference = read(ROOT / "docs" / "reference.md")
    public = [name for name in sp.__all__ if not name.startswith("_")]
    assert [name for name in public if not re.search(rf"`(sp\.)?{name}\b", reference)] == []


def test_the_script_draws_the_figures_that_the_page_shows(figures, tmp_path):
    figures["main"]([str(tmp_path)])
    shown = re.findall(r"\(figures/(.+?)\)", read(ROOT / "docs" / "why-it-works.md"))
    assert sorted(file.name for file in tmp_path.iterdir()) == sorted(shown)


def test_the_bias_variance_figure_has_the_closed_form(figures):
    alphas = np.array([1.0, 6.0, 6.25, 6.5])
    bias, variance = figures["bias_and_variance"](alphas, 0.0)
    np.testing.assert_allclose(bias, (0.4 * alphas / (1 + alphas)) ** 2)
    np.testing.assert_allclose(variance, 1 / (1 + alphas) ** 2)
    assert (bias + variance).argmin() == 2
    assert round((bias + variance)[2], 3) == 0.138


def test_the_sliders_move_all_four_figures(figures):
    figure, log_alpha, l1_ratio = figures["explorer"]()
    geometry, bias_variance, path, curve = figure.axes[:4]
    assert geometry.lines[-1].get_ydata()[0] > 0
    log_alpha.set_val(0)
    # At alpha 1 the lasso has reached the diamond's corner, which ridge does not have.
    assert geometry.lines[-1].get_ydata()[0] == 0
    assert [ax.lines[-1].get_xdata()[0] for ax in (bias_variance, path, curve)] == [1, 1, 1]
    l1_ratio.set_val(0)
    assert geometry.lines[-1].get_ydata()[0] > 0
    assert bias_variance.lines[-1].get_ydata()[0] == pytest.approx(0.2**2 + 0.25)
    assert len(path.child_axes) == 1


def test_explore_shows_a_window_and_writes_nothing(figures, monkeypatch, tmp_path):
    shown = []
    monkeypatch.setattr(plt, "show", lambda: shown.append(len(plt.gcf().axes)))
    figures["main"](["--explore", str(tmp_path)])
    assert shown == [6]
    assert list(tmp_path.iterdir()) == []


def test_the_demo_prints_tables_and_writes_files(capsys):
    demo.main()
    printed = capsys.readouterr().out
    assert all(word in printed for word in ("Path:", "CVResult:", "fold_share", "bmi"))
    written = {file.name for file in Path("demo-output").iterdir()}
    assert written == {"model.json", "path.png", "cross-validation.png"}
    assert sp.load("demo-output/model.json").selection["rule"] == "1se"


def test_the_demo_needs_no_optional_package(monkeypatch, capsys):
    for name in ("matplotlib", "pandas"):
        monkeypatch.setitem(sys.modules, name, None)
    demo.main()
    assert "shrinkpath[plot]" in capsys.readouterr().out
    assert [file.name for file in Path("demo-output").iterdir()] == ["model.json"]
