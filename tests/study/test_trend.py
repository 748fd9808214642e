"""The scans that the trend rests on, and a validation that leaves them out."""

import gzip
import json
from pathlib import Path

import pandas as pd
import pytest

from benchmarks.speed.scanned import scanned_study
from botorch_galvanic.learning import Surrogate, cross_validate
from botorch_galvanic.study import Study
from botorch_galvanic.study.plan.learner import Learner
from botorch_galvanic.study.plan.trend import pooled_scans
from botorch_galvanic.study.plan.validation import Validator
from botorch_galvanic.study.store.book import open_book
from tests.study.lab import gamry_file, queue


def test_a_large_study_pools_some_scans_of_each_metal_from_first_to_last(monkeypatch):
    monkeypatch.setattr("botorch_galvanic.study.plan.trend.MOST_POOLED", 3)
    study = scanned_study(10, 0, cathodes=["steel", "brass"])
    with open_book(study.folder, write=False) as book:
        scans = pooled_scans(book)
    places = {}
    for scan in scans:
        metal = scan.choices["cathode"] if scan.entry.metal == "cathode" else "anode"
        places.setdefault(metal, []).append(scan.entry.environment)
    assert places == {"anode": [1, 5, 10], "steel": [1, 5, 9], "brass": [2, 6, 10]}


def test_an_odd_specimen_does_not_help_to_predict_itself(tmp_path):
    study = Study.create(tmp_path / "joint")
    study.record_scans(
        gamry_file(tmp_path / "al", "anode", 25, 1), environment="all", metal="anode"
    )
    # Films thicker than any still layer, and sizes far enough apart for the trend to be of use.
    sizes = zip((1e-3, 8e-3, 2e-3, 4e-3), (0.01, 0.02, 0.04, 0.08), strict=True)
    films = [{"film_thickness": film, "cathode_length": length} for film, length in sizes]
    # The last specimen passes 1.6 times the current of the others.
    for number, (temperature, area) in enumerate([(25, 1), (30, 1), (55, 1 / 1.6)], 1):
        scan = gamry_file(
            tmp_path / f"{number}.DTA", "cathode", temperature, 1, area=1, seed=number
        )
        where = {"environment": "new", "values": {"temperature": temperature, "chloride": 1}}
        study.record_scans(scan, metal="cathode", area_cm2=area, **where)
        queue(study, number, films)
    study.simulate()
    with open_book(study.folder, write=False) as book:
        learner = Learner(book)
    groups = [str(run.environment) for run in learner.campaign.records.runs]
    seen = cross_validate(learner.surrogate(), "loo", groups).predictions[-4:]
    validator = Validator(learner)
    blind = validator.check("current", groups).predictions[-4:]
    excess, hopeful = ((table["observed"] / table["predicted"]).mean() for table in (blind, seen))
    assert excess == pytest.approx(1.6, rel=0.1) and hopeful < excess

    study.withdraw(environment=3)
    with open_book(study.folder, write=False) as book:
        (without,) = Learner(book).campaign.strategy.trend["current"].couples
    fold, (pooled,) = validator.trends[-1]
    assert (fold, pooled["kinetics"]) == ([3], without["kinetics"] | {"doubts": None})


def test_a_released_surrogate_of_a_study_keeps_its_trend_and_its_doubt(tmp_path):
    folder = Path(__file__).parents[1] / "corrosion" / "released"
    kept = json.loads((folder / "study_surrogate_answers.json").read_text())
    path, rows = tmp_path / "surrogate.json", pd.DataFrame(kept["rows"])
    path.write_bytes(gzip.decompress((folder / "study_surrogate.json.gz").read_bytes()))
    surrogate = Surrogate.load(path)
    surrogate.save(path)
    for opened in (surrogate, Surrogate.load(path)):
        assert opened.trend(rows) == pytest.approx(kept["trend"], rel=1e-9)
        assert opened.trend.doubt(rows)[:, 0] == pytest.approx(kept["doubt"], rel=1e-9)
        assert opened.predict(rows) == pytest.approx(kept["predicted"], rel=1e-4)
