"""Writes a model as JSON. docs/model-files.md defines the format."""

import contextlib
import json
import math
import os
import shutil
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _native
from .._types import Floats

if TYPE_CHECKING:
    from .model import Model

FORMAT = "shrinkpath-model"
FORMAT_VERSION = 1

_OBJECTIVE = (
    "minimize sum_i w_i * loss(y_i, intercept + offset_i + x_i . coef)"
    " + alpha * sum_j penalty_factor_j * (l1_ratio * |scale_j * coef_j|"
    " + (1 - l1_ratio) / 2 * (scale_j * coef_j)^2) subject to lower <= coef <= upper,"
    " where the weights w sum to 1 and loss is half the unit deviance of the family"
)


def _null_if_infinite(values: Floats) -> Any:
    return np.where(np.isinf(values), np.array(None), values).tolist()


def _plain(value: object) -> object:
    """What `json` calls for a value that it does not know."""
    if isinstance(value, np.number | np.bool_ | np.ndarray):
        return value.tolist()
    raise TypeError(f"a model file holds text, numbers and booleans; {value!r} is none of them")


def _labels(model: "Model") -> list[Any] | None:
    # Not `tolist`, which would turn dates into integers.
    return None if model.classes is None else list(model.classes)


def to_json(model: "Model") -> str:
    setting, schema = model.setting, model.setting.schema
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "library_version": _native.__version__,
        "family": setting.family,
        "classes": _labels(model),
        "needs_offset": bool(setting.needs_offset),
        "columns": schema.columns,
        "levels": dict(schema.levels),
        "unknown_levels": setting.unknown_levels,
        "feature_names": schema.feature_names,
        "coef": model.coef,
        "intercept": model.intercept,
        "objective": _OBJECTIVE,
        "alpha": model.alpha,
        "l1_ratio": setting.l1_ratio,
        "fit_intercept": bool(setting.fit_intercept),
        "standardize": bool(setting.standardize),
        "center": setting.center,
        "scale": setting.scale,
        "penalty_factor": _null_if_infinite(setting.penalty_factor),
        "lower": _null_if_infinite(setting.lower),
        "upper": _null_if_infinite(setting.upper),
        "tol": setting.tol,
        "dual_gap": model.dual_gap if math.isfinite(model.dual_gap) else None,
        "converged": model.converged,
        "n_iter": model.n_iter,
        "selection": model.selection,
        "fold_share": model.fold_share,
    }
    encoder = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_plain)
    lines = []
    for key, value in document.items():
        try:
            lines.append(f'  "{key}": {encoder.encode(value)}')
        except (TypeError, ValueError) as error:
            raise type(error)(f"cannot save the model's {key}: {error}") from None
    # UTF-8 cannot hold a lone surrogate, and Python's escape for one is also JSON's.
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode(errors="backslashreplace").decode()


def write_atomically(file: str | os.PathLike[str], text: str) -> None:
    """Readers of `file` see its old content or all of `text`, whenever this stops."""
    # Through a symbolic link, as `open` would write.
    target = os.path.realpath(file)
    exists = os.path.exists(target)
    if exists and not os.path.isfile(target):
        raise ValueError(f"cannot save to {os.fspath(file)!r}: it is not a regular file")
    draft = os.path.join(os.path.dirname(target), f".shrinkpath-{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb") as stream:
            if exists:
                shutil.copymode(target, draft)
            stream.write(text.encode())
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(draft, target)
    except OSError as error:
        if error.filename != draft:
            raise
        # The caller has never heard of the draft.
        raise OSError(error.errno, error.strerror, os.fspath(file)) from None
    finally:
        with contextlib.suppress(OSError):
            os.remove(draft)
