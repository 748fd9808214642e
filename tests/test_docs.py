"""Runs the code blocks of the README and the docs, and the tutorials in their quick mode."""

import os
import re
import shlex
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import jupytext
import pytest

from botorch_galvanic.cli import main
from botorch_galvanic.corrosion import assumed_current, synthetic_scans

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
TUTORIALS = sorted(ROOT.glob("tutorials/*.py"))
LAYERS = [path.parent.name for path in sorted(ROOT.glob("botorch_galvanic/*/__init__.py"))]


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    assert {language for language, _ in found} <= {
        "python",
        "console",
        "sh",
        "text",
        "toml",
        "math",
    }
    return [block for block in found if block[0] in languages]


def run_command(line):
    program, *arguments = shlex.split(line)
    assert program == "botorch-galvanic"
    with pytest.raises(SystemExit) as exit_:
        main(arguments)
    assert not exit_.value.code, line


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "python", "console")], ids=lambda p: p.name
)
def test_code_blocks_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for language, code in blocks(page, "python", "console"):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        else:
            for line in re.findall(r"^\$ (.*)", code, re.MULTILINE):
                run_command(line)


def write_gamry(name, scan, shift=0.0):
    """A scan of 1 cm², with its potentials moved by `shift` V."""
    points = zip(scan.potential + shift, 1e-4 * scan.current_density, strict=True)
    Path(name).write_text(
        "EXPLAIN\nAREA\tQUANT\t1\tSample Area (cm^2)\n"
        "CURVE\tTABLE\n\tPt\tVf\tIm\n\t#\tV vs. Ref.\tA\n"
        + "".join(f"\t{n}\t{E:.5E}\t{A:.5E}\n" for n, (E, A) in enumerate(points))
    )


def test_the_readmes_couple_command_ranks_the_fasteners(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text = "".join(code for _, code in blocks(ROOT / "README.md", "text")).replace("\\\n", "")
    (command,) = re.findall(r"^botorch-galvanic couple .*", text, re.MULTILINE)
    aluminium, steel = synthetic_scans(25, 0.6)
    write_gamry("aluminium.DTA", aluminium)
    write_gamry("steel.DTA", steel)
    write_gamry("titanium.DTA", steel, shift=-0.3)  # A poorer cathode.

    run_command(command)

    printed = capsys.readouterr().out
    assert re.findall(r"^\d\. (\w+)$", printed, re.MULTILINE) == ["titanium", "steel"]
    currents = re.findall(r"current \(mA/m\) +(\S+) \((\S+) to (\S+)\)", printed)
    (least, _, _), (current, low, high) = (map(float, row) for row in currents)
    truth = 1e3 * float(assumed_current(25, 0.6, film_thickness=100e-6, cathode_length=0.05))
    assert 0 < least < low < truth < high
    assert current == pytest.approx(truth, rel=0.1)
    assert "titanium" in Path("couple.html").read_text("utf-8")


def test_shell_blocks_name_targets_and_benchmarks_that_exist():
    """Installation has its own test; these would run the suite itself, or take minutes."""
    text = "".join(code for page in PAGES for _, code in blocks(page, "sh"))
    targets = set(re.findall(r"^make (\w+)", text, re.MULTILINE))
    assert (
        {"demo", "test"}
        <= targets
        <= set(re.findall(r"^(\w+):", (ROOT / "Makefile").read_text(), re.MULTILINE))
    )
    for name in set(
        re.findall(r"-m (benchmarks\.\w+)", "".join(p.read_text("utf-8") for p in PAGES))
    ):
        is_package = (ROOT / name.replace(".", os.sep)).is_dir()
        assert callable(import_module(name + ".__main__" * is_package).main)


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    "layer", [layer for layer in LAYERS if layer not in ("campaign", "cli", "report")]
)
def test_the_api_page_has_every_public_name(layer):
    text = (ROOT / "docs" / "api.md").read_text("utf-8")
    names = import_module(f"botorch_galvanic.{layer}").__all__
    assert [name for name in names if not re.search(rf"`{name}\b", text)] == []


@pytest.mark.parametrize("script", TUTORIALS, ids=lambda p: p.stem)
def test_tutorials_run_and_draw(script, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SMOKE_TEST", "1")
    # In a process of its own, as a tutorial sets seeds and log levels for the whole of it.
    code = (
        "import runpy, sys, matplotlib.pyplot as plt\n"
        "runpy.run_path(sys.argv[1], run_name='__main__')\n"
        "assert plt.get_fignums()"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, script],
        env=os.environ | {"MPLBACKEND": "Agg"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("script", TUTORIALS, ids=lambda p: p.stem)
def test_each_notebook_is_its_script_with_plots(script):
    source, notebook = jupytext.read(script), jupytext.read(script.with_suffix(".ipynb"))
    assert [cell.source for cell in notebook.cells] == [cell.source for cell in source.cells]
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
