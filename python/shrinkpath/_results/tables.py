"""The short tables that results print as."""

from typing import TYPE_CHECKING, Any

import numpy as np

from .setting import Setting
from .text import counted, layout, printable

if TYPE_CHECKING:
    from .cv_result import CVResult
    from .model import Model
    from .path import Path

_TABLE_ROWS = 60
_SUMMARY_ROWS = 12
_LOSS_NAMES = {"mae": "mean absolute error", "auc": "1 - AUC", "error": "error rate"}


class CoefTable(dict[str, Any]):
    """A dict of columns that prints as a table."""

    def __repr__(self) -> str:
        # It is a dict, so its owner may have taken columns away.
        if "standardized" not in self or len(self["standardized"]) <= _TABLE_ROWS:
            return layout(self)
        return _leading_rows(self, _TABLE_ROWS)


def _leading_rows(table: CoefTable, limit: int) -> str:
    """The rows of largest standardized coefficient, and a count of the others."""
    sizes = np.abs(table["standardized"])
    n_nonzero = int(np.count_nonzero(sizes))
    rows = np.argsort(-sizes, kind="stable")[: min(limit, n_nonzero)]
    text = layout({name: [column[row] for row in rows] for name, column in table.items()})
    others = {"smaller term": n_nonzero - len(rows), "zero": len(sizes) - n_nonzero}
    hidden = " and ".join(counted(count, noun) for noun, count in others.items() if count)
    return f"{text}\n... and {hidden}" if hidden else text


def coef_table(model: "Model", nonzero: bool) -> CoefTable:
    setting = model.setting
    rows = np.flatnonzero(model.coef) if nonzero else np.arange(len(model.coef))
    labels = setting.schema.labels
    table = CoefTable(
        term=[labels[row] for row in rows],
        coef=model.coef[rows],
        standardized=model.coef[rows] * setting.scale[rows],
        penalized=setting.penalty_factor[rows] > 0,
    )
    if model.fold_share is not None:
        table["fold_share"] = model.fold_share[rows]
    return table


def _problem(setting: Setting) -> str:
    mixed = f"elastic net (l1_ratio {setting.l1_ratio:g})"
    penalty = {0.0: "ridge", 1.0: "lasso"}.get(setting.l1_ratio, mixed)
    return f"{setting.family} {penalty}, {counted(setting.schema.n_features, 'feature')}"


def loss_name(result: "CVResult") -> str:
    if result.scoring == "deviance" and result.path.family == "gaussian":
        return "mean squared error"
    return _LOSS_NAMES.get(result.scoring) or printable(result.scoring, 40)


def _path_notes(path: "Path") -> list[str]:
    notes = [] if path.stop_reason is None else [f"Ended early: {path.stop_reason}"]
    if missed := int(np.count_nonzero(~path.converged)):
        notes.append(f"NOT CONVERGED at {counted(missed, 'alpha')}")
    return notes


def describe_path(path: "Path") -> str:
    count = len(path.alphas)
    rows = np.linspace(0, count - 1, min(count, _SUMMARY_ROWS)).round().astype(int)
    table = {
        "index": rows,
        "alpha": path.alphas[rows],
        "n_nonzero": path.n_nonzero[rows],
        "deviance_explained": path.deviance_explained[rows].round(4) + 0.0,
        "dual_gap": [float(f"{gap:.0e}") for gap in path.dual_gaps[rows]],
    }
    title = f"Path: {_problem(path.setting)}, {counted(count, 'alpha')}"
    return "\n".join([title, layout(table), *_path_notes(path)])


def describe_curve(result: "CVResult") -> str:
    rows = [result.index_min, result.index_1se]
    table: dict[str, Any] = {
        "rule": ["min", "1se"],
        "index": rows,
        "alpha": result.alphas[rows],
        "mean_loss": result.mean_loss[rows],
        "std_error": result.std_error[rows],
        "n_nonzero": result.path.n_nonzero[rows],
    }
    title = (
        f"CVResult: {_problem(result.path.setting)}, {counted(len(result.alphas), 'alpha')}, "
        f"{loss_name(result)} over {counted(len(result.fold_losses), 'fold')}"
    )
    return "\n".join([title, layout(table), *_path_notes(result.path)])


def describe_model(model: "Model") -> str:
    n_nonzero = int(np.count_nonzero(model.coef))
    lines = [
        f"Model: {_problem(model.setting)}, {n_nonzero:,} nonzero, "
        f"alpha {model.alpha:.4g}, intercept {model.intercept:.4g}"
    ]
    if model.classes is not None:
        other, event = (printable(label, 40) for label in model.classes)
        lines.append(f"Predicts the probability of {event} against {other}")
    if model.needs_offset:
        lines.append("Needs an offset to predict")
    if not model.converged:
        lines.append(f"NOT CONVERGED: dual_gap {model.dual_gap:.2g}, tol {model.setting.tol:g}")
    if n_nonzero:
        lines.append(_leading_rows(coef_table(model, nonzero=True), _SUMMARY_ROWS))
    return "\n".join(lines)
