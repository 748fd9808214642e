"""The built package, away from the checkout. Its dependencies come from this environment."""

import ast
import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PIP = [sys.executable, "-m", "pip", "--quiet"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_command_runs_the_demo(source, tmp_path):
    if source == "wheel":
        subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, ROOT], check=True)
        (package,) = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is not a git checkout")
    site = tmp_path / "site"
    subprocess.run([*PIP, "install", *OFFLINE, "--target", site, package], check=True)
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}, "text": True}
    where = "import botorch_galvanic; print(botorch_galvanic.__file__)"
    assert str(site) in subprocess.check_output([sys.executable, "-c", where], **options)
    command = next(site.glob("bin/botorch-galvanic*"))
    assert "mA/m" in subprocess.check_output([command, "demo", "--rounds", "1"], **options)
    assert (tmp_path / "galvanic-demo" / "report.html").exists()
    assert (site / "botorch_galvanic" / "py.typed").exists()


def test_every_import_is_declared_and_portable():
    def normal(name):
        return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    imported = set()
    for path in ROOT.glob("botorch_galvanic/**/*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.split(".")[0])
    providers = packages_distributions()
    others = imported - sys.stdlib_module_names - {"botorch_galvanic"}
    assert {normal(providers[name][0]) for name in others} == set(
        map(normal, project["dependencies"])
    )
    assert not imported & {"fcntl", "grp", "pwd", "resource", "termios"}
