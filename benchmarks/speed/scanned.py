"""A study with SYNTHETIC scans, written straight into its ledger so that it takes no fits."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.labs import Lab
from benchmarks.speed.files import scratch
from botorch_galvanic.campaign.records import Result
from botorch_galvanic.demo.campaign import in_box
from botorch_galvanic.io import write_table
from botorch_galvanic.study import Study
from botorch_galvanic.study.store.book import open_book
from botorch_galvanic.study.store.records import ROLES, EnvironmentEntry, RunEntry, ScanEntry

RUNS_EACH, ROUND, SCATTER = 10, 4, 0.15
_FILE = {
    "source": "scan.csv",
    "file": 0,
    "reference": "SCE",
    "area_cm2": None,
    "rpm": None,
    "followed": [],
}


def weather_file(years: int, seed: int) -> Path:
    hour = np.arange(8760 * years)
    noise = np.random.default_rng(seed).normal(size=(2, len(hour)))
    day, year = np.sin(2 * np.pi * hour / 24), np.sin(2 * np.pi * hour / 8760)
    log = {
        "time": pd.Timestamp("2020-01-01") + pd.to_timedelta(hour, "h"),
        "temperature": (10 + 8 * year + 4 * day + 2 * noise[0]).round(1),
        "humidity": (78 - 10 * day + 10 * noise[1]).clip(5, 100).round(),
    }
    return write_table(pd.DataFrame(log), scratch() / "weather.csv")


def scanned_study(
    environments: int,
    seed: int,
    *,
    solved: bool = True,
    fresh: int = 0,
    shape: str = "strip",
    cathodes: Sequence[str] = (),
    weather: Path | None = None,
) -> Study:
    """Each environment has a scan of each metal and ten runs. `fresh` further ones have no runs.

    The results are the lab's truth for a strip, with an error that an environment's runs share.
    Unless `solved`, the runs are pending. The `weather` becomes the study's site.
    """
    site = {"weather": weather, "values": {"salt load": 1}} if weather else {}
    study = Study.create(scratch(), shape=shape, cathode=cathodes, **site)
    box = {name: spec.bounds for name, spec in study.settings.inputs.items() if spec.bounds}
    random = np.random.default_rng(seed)
    with open_book(study.folder, write=True) as book:
        ledger = book.ledger
        for k in range(environments + fresh):
            metal = k % max(len(cathodes), 1)
            lab, points = Lab(4 * seed + metal), in_box(random.random((RUNS_EACH, 4)), box)
            brine = points.iloc[0, :2].round(2).to_dict()
            points, choice = (
                points.assign(**brine),
                {"cathode": cathodes[metal]} if cathodes else {},
            )
            place = {"round": k // ROUND + 1, "status": "done"}
            ledger.put(EnvironmentEntry(id=k + 1, point=brine | choice, **place), "recorded")
            for role, (curve,) in zip(ROLES, lab.scans(*brine.values()), strict=True):
                scan = ScanEntry(
                    id=ledger.new_id(ScanEntry), environment=k + 1, metal=role, **_FILE
                )
                ledger.put(scan, "recorded")
                ledger.put_curve(scan.id, curve)
            if k >= environments:
                continue
            results = _results(lab, points, random) if solved else [{}] * RUNS_EACH
            place |= {"environment": k + 1, "status": "done" if solved else "pending"}
            for point, found in zip(points.to_dict("records"), results, strict=True):
                number = ledger.new_id(RunEntry)
                ledger.put(RunEntry(id=number, point=point | choice, results=found, **place), "run")
    return study


def _results(lab: Lab, points: pd.DataFrame, random: np.random.Generator) -> list[dict]:
    truth, factor = lab.truth(**points), np.exp(SCATTER * random.standard_normal())
    values = pd.DataFrame({"current": 1e3 * truth.current, "junction_rate": truth.junction_rate()})
    return [
        {name: Result(value, shared_sd=SCATTER * abs(value)) for name, value in row.items()}
        for row in (factor * values).to_dict("records")
    ]
