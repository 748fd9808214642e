import shutil
from pathlib import Path

import pytest

from botorch_galvanic.study import Study
from tests.study.lab import Terminal


@pytest.fixture
def terminal(capsys):
    return Terminal(capsys)


@pytest.fixture
def study(tmp_path):
    """A copy of the kept study, which test_format.py describes."""
    return Study(shutil.copytree(Path(__file__).parent / "format_1", tmp_path / "study"))
