"""`couple`, `exposure` and `size` as whole processes, on synthetic scans and weather."""

from functools import partial
from pathlib import Path

from benchmarks.speed.commands import PEER, against_import
from benchmarks.speed.files import scratch
from benchmarks.speed.harness import Contest, Job
from benchmarks.speed.scanned import weather_file
from benchmarks.weather_year import scan_file, scanned_study

_JOINT = ("temperature=25", "chloride=0.6", "film_thickness=100 um", "cathode_length=50 mm")


def _set(*values: str) -> list[str]:
    return [f"--set={value}" for value in values]


def _couple(cathodes: int, seed: int) -> Contest:
    folder, roles = scratch(), ["anode"] + ["cathode"] * cathodes
    files = [
        scan_file(folder / f"{role}-{at}.csv", role, 25, 0.6, noise=0.02, seed=100 * seed + at)
        for at, role in enumerate(roles)
    ]
    return against_import("couple", *files, *_set(*_JOINT), "--out", folder / "couple.html")


def _fitted_study(seed: int) -> Path:
    """After `report`, as a user would have it: the fits are in the folder."""
    study = scanned_study(scratch() / "study", rounds=2, seed=seed)
    study.report()
    return study.folder


def _exposure(years: int, seed: int) -> Contest:
    values = _set("salt load=1", "cathode_length=0.05")
    return against_import("exposure", _fitted_study(seed), weather_file(years, seed), *values)


def _size(seed: int) -> Contest:
    question = ("cathode_length", "--limit", 20, *_set(*_JOINT[:3]))
    return against_import("size", _fitted_study(seed), *question)


JOBS = [
    Job("couple, with its page", partial(_couple, 1), PEER),
    Job("couple, 10 cathodes", partial(_couple, 10), PEER),
    Job("exposure, a year of hours", partial(_exposure, 1), PEER),
    Job("exposure, ten years of hours", partial(_exposure, 10), PEER, repeats=1),
    Job("size", _size, PEER, repeats=1),
]
