"""A fitted surrogate as versioned JSON: its data, scales and parameters, at full precision."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch

from botorch_galvanic.learning.storage import format_2
from botorch_galvanic.learning.storage.format_1 import Format1Fit
from botorch_galvanic.learning.storage.format_2 import Format2Fit
from botorch_galvanic.learning.surrogate.data import ScaledData
from botorch_galvanic.learning.surrogate.fit import Fit
from botorch_galvanic.learning.surrogate.fusing import Fusion
from botorch_galvanic.learning.surrogate.scales import OutputScale
from botorch_galvanic.learning.surrogate.smoothing import SmoothedTrend
from botorch_galvanic.learning.surrogate.trends import (
    TableTrend,
    Trend,
    trend_from_data,
    trend_to_data,
)
from botorch_galvanic.learning.tables import column_index
from botorch_galvanic.models import NeuralEnsemble
from botorch_galvanic.models.inference.average import Estimate
from botorch_galvanic.saving import write_file
from botorch_galvanic.space import Space

KIND = "botorch_galvanic surrogate"
FORMAT = 3
READ = (1, 2, FORMAT)


def save(path: str | PathLike[str], options: dict[str, Any], fit: Fit) -> None:
    record = fit.record if isinstance(fit, Format2Fit) else _record(options, fit)
    write_file(path, json.dumps(record, default=lambda array: array.tolist()))


def load(path: str | PathLike[str], trend: Trend | None) -> tuple[dict[str, Any], Fit]:
    """The options of the surrogate, and its fit."""
    try:
        record = json.loads(Path(path).read_bytes())
        version = record["format"] if record["kind"] == KIND else record[KIND]
        if version in READ:
            fit = Format1Fit.read(record) if version == 1 else _fit(record)
            _read_ensemble(record, fit)
            bounds = _bounds(record["options"]["bounds"], fit.data.space)
            limits = record["options"].get("output_bounds")
            options = record["options"] | {"bounds": bounds, "output_bounds": limits and (*limits,)}
            saved = record.get("trend")
            built_in = saved and trend_from_data(saved)
    except (ValueError, LookupError, TypeError, RuntimeError) as error:
        raise ValueError(f"{path} is not a saved surrogate, or is damaged ({error!r}).") from error
    if version not in READ:
        raise ValueError(
            f"{path} has format {version}, but this release reads formats up to {FORMAT}. "
            "Upgrade botorch-galvanic."
        )
    if saved is None:
        if trend is not None:
            raise ValueError(f"{path} was fitted without a trend, so it can take none.")
        return options, fit
    if (function := built_in if trend is None else trend) is None:
        raise ValueError(
            f"{path} was fitted with the trend {saved['name']!r}, and a file holds no code. "
            "Pass that function: Surrogate.load(path, trend=...)."
        )
    fit.trend = TableTrend(function, saved["takes_frames"])
    if costly := saved["smoothed_over"]:
        fit.trend = SmoothedTrend(
            function, saved["takes_frames"], fit.data.space, costly, fit.data.output.log
        )
    assert fit.data.trend is not None
    if not np.allclose(
        fit.trend(fit.data.table), fit.data.trend, 1e-3, 1e-6 * np.ptp(fit.data.trend)
    ):
        raise ValueError(f"The trend gives other values than {saved['name']!r} did for {path}.")
    return options | {"trend": function}, fit


def _record(options: dict[str, Any], fit: Fit) -> dict[str, Any]:
    bounds, data = options["bounds"], fit.data
    if isinstance(bounds, Space):
        bounds = {"space": bounds.to_data()}
    elif isinstance(bounds, Mapping):
        # JSON's keys are text, and a column may be a number.
        names = data.space.names
        bounds = {"columns": [[column_index(k, names, "bounds"), v] for k, v in bounds.items()]}
    trend = fit.trend and trend_to_data(fit.trend.function) | {
        "takes_frames": fit.trend.takes_frames,
        "smoothed_over": getattr(fit.trend, "costly", None),
    }
    return {
        "kind": KIND,
        "format": FORMAT,
        "options": options | {"bounds": bounds, "trend": None},
        "trend": trend,
        "space": data.space.to_data(),
        "output": asdict(data.output),
        # JSON has no NaN.
        "columns": {name: np.where(np.isnan(v), None, v) for name, v in data.columns.items()},  # type: ignore[call-overload]
        "estimate": fit.estimate.to_data(),
        "suspects": fit.suspects,
        "doubtful": fit.doubtful,
        "discrepancy": fit.discrepancy if data.measured.any() else None,
        "sd_scale": fit.sd_scale,
        "fusion": fit.fusion and asdict(fit.fusion),
        "ensemble": None if fit.ensemble is None else fit.ensemble.state_dict(),
    }


def _bounds(saved: Any, space: Space) -> Any:
    if not isinstance(saved, dict):
        return saved
    if "space" in saved:
        return Space.from_data(saved["space"])
    return {space.names[column]: tuple(ends) for column, ends in saved["columns"]}


def _fit(record: dict[str, Any]) -> Fit:
    kinds = {"groups": int, "confirmed": bool, "fidelity": bool}
    columns: dict[str, Any] = {
        k: np.array(v, dtype=kinds.get(k, float)) for k, v in record["columns"].items()
    }
    space, suspects = Space.from_data(record["space"]), np.array(record["suspects"], dtype=int)
    if record["format"] == 2:
        data = ScaledData(space, format_2.output_scale(record["output"]), **columns)
        estimate = format_2.estimate(record["estimate"], data.X.shape[1])
        return Format2Fit(data, estimate, None, suspects, record["sd_scale"], record=record)
    data = ScaledData(space, OutputScale(**record["output"]), **columns)
    fit = Fit(data, Estimate.from_data(record["estimate"]), None, suspects, record["sd_scale"])
    fit.doubtful = np.array(record["doubtful"], dtype=int)
    if record["discrepancy"] is not None:
        fit.discrepancy = np.array(record["discrepancy"])
    return fit


def _read_ensemble(record: dict[str, Any], fit: Fit) -> None:
    if record["fusion"] is not None:
        fit.fusion = Fusion(**record["fusion"])
        fit.ensemble = NeuralEnsemble(*fit.data.tensors(), steps=0)
        state = {k: torch.tensor(v, dtype=torch.float64) for k, v in record["ensemble"].items()}
        fit.ensemble.load_state_dict(state)
