"""A study in a folder: its settings, its ledger and the steps of its rounds."""

from botorch_galvanic.study.rounds import Plan
from botorch_galvanic.study.settings import Settings
from botorch_galvanic.study.status import Assessment, Status
from botorch_galvanic.study.study import Study

__all__ = ["Assessment", "Plan", "Settings", "Status", "Study"]
