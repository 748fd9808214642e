"""A fitted surrogate as versioned JSON: its data, scales and parameters, at full precision."""

import json
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch

from botorch_galvanic.learning.calibration import Fusion
from botorch_galvanic.learning.fitting import Fit, fit_gp_only
from botorch_galvanic.learning.scales import InputScales, OutputScale
from botorch_galvanic.learning.selection import ScaledData
from botorch_galvanic.learning.tables import column_index
from botorch_galvanic.models import NeuralEnsemble
from botorch_galvanic.models.hyperparameters import Hyperparameters
from botorch_galvanic.saving import write_file

KIND = "botorch_galvanic surrogate"
FORMAT = 1


def save(
    path: str | PathLike[str], options: dict[str, Any], names: Sequence[Hashable], fit: Fit
) -> None:
    if isinstance(options["bounds"], Mapping):
        # JSON's keys are text, and a column may be a number.
        pairs = [
            [column_index(key, names, "bounds"), ends] for key, ends in options["bounds"].items()
        ]
        options = options | {"bounds": {"columns": pairs}}
    found = fit.gp.hyperparameters
    record = {
        "kind": KIND,
        "format": FORMAT,
        "options": options,
        "names": names,
        "data": asdict(fit.data),
        "groups": fit.groups,
        "smoothness": [str(nu) for nu in found.nus],
        "hyperparameters": found.vector,
        "sd_scale": fit.sd_scale,
        "fusion": fit.fusion and asdict(fit.fusion),
        "ensemble": None if fit.ensemble is None else fit.ensemble.state_dict(),
    }
    write_file(path, json.dumps(record, default=lambda array: array.tolist()))


def load(path: str | PathLike[str]) -> tuple[dict[str, Any], list[Hashable], Fit]:
    try:
        record = json.loads(Path(path).read_bytes())
        version = record["format"] if record["kind"] == KIND else record[KIND]
        if version == FORMAT:
            options, names = record["options"], record["names"]
            if isinstance(options["bounds"], dict):
                options["bounds"] = {
                    names[c]: tuple(ends) for c, ends in options["bounds"]["columns"]
                }
            return options, names, _fit(record)
    except (ValueError, LookupError, TypeError, RuntimeError) as error:
        raise ValueError(f"{path} is not a saved surrogate, or is damaged ({error!r}).") from error
    raise ValueError(
        f"{path} has format {version}, but this release reads format {FORMAT}. "
        "Upgrade botorch-galvanic."
    )


def _fit(record: dict[str, Any]) -> Fit:
    stored = record["data"]
    data = ScaledData(
        np.array(stored["X"]),
        np.array(stored["y"]),
        None if stored["y_sd"] is None else np.array(stored["y_sd"]),
        InputScales(np.array(stored["inputs"]["log"]), np.array(stored["inputs"]["domain"])),
        OutputScale(**stored["output"]),
    )
    nus = tuple(map(float, record["smoothness"]))
    found = Hyperparameters(nus, data.X.shape[1], np.array(record["hyperparameters"]))
    fit = fit_gp_only(data, record["options"]["method"], found, max_steps=0)
    fit.groups, fit.sd_scale = np.array(record["groups"]), float(record["sd_scale"])
    if record["fusion"] is not None:
        fit.fusion = Fusion(**record["fusion"])
        fit.ensemble = NeuralEnsemble(*data.tensors()[:3], steps=0)
        fit.ensemble.load_state_dict(
            {
                key: torch.tensor(values, dtype=torch.float64)
                for key, values in record["ensemble"].items()
            }
        )
    return fit
