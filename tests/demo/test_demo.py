import re

import pytest
from ax.api.client import Client

from benchmarks import staggered_rounds
from botorch_galvanic.ax import read_tables
from botorch_galvanic.corrosion import SMALL_BOX, assumed_current
from botorch_galvanic.demo.campaign import run_demo
from tests.browser import opened


def test_the_demo_cuts_the_error_faster_than_random_runs_and_reports_it(tmp_path, capsys):
    out = tmp_path / "new" / "folder"
    assert str(out / "report.html") in run_demo(out, rounds=2)
    errors = [float(text) for text in re.findall(r"error ([\d.]+) mA/m", capsys.readouterr().out)]
    assert len(errors) == 3
    assert errors[2] < errors[0] / 3
    start, random = staggered_rounds.errors_by_round("random", 0, 1)
    assert errors[0] == round(start, 3) and errors[1] < random

    runs, environments = read_tables(Client.load_from_json_file(str(out / "campaign.json")))
    assert (len(runs), len(environments)) == (280, 8)
    assert all(runs[:200][name].between(*bounds).all() for name, bounds in SMALL_BOX.items())
    new = runs[200:]
    assert new["current"].to_numpy() == pytest.approx(1e3 * assumed_current(**new[[*SMALL_BOX]]))

    with opened(out / "report.html") as page:
        assert page.locator(".js-plotly-plot").count() == 6
        buttons = page.locator(".modebar-btn").evaluate_all("b => b.map(x => x.dataset.title)")
        assert "Zoom" in buttons and not re.search("share|cloud", " ".join(buttons), re.IGNORECASE)
        assert "assumed kinetics" in page.inner_text("body")
        shown = page.locator("tbody td:nth-child(3)").all_inner_texts()
        assert [float(text) for text in shown] == pytest.approx(errors, abs=1e-3)


def test_a_negative_seed_is_refused(tmp_path):
    with pytest.raises(ValueError, match="seed"):
        run_demo(tmp_path, seed=-1)
