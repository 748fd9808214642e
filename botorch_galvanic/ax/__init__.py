"""The Ax plug-in. Importing it registers everything, which must happen before a load."""

from botorch_galvanic.ax.domain import expand_domain, set_domain
from botorch_galvanic.ax.findings import (
    compare_costs,
    doubtful_trials,
    error_history,
    fitted_surrogate,
    model_table,
    stop_reason,
    suspect_trials,
)
from botorch_galvanic.ax.registration import register
from botorch_galvanic.ax.runner import SimulatorMetric, SimulatorRunner, StaggeredRunner
from botorch_galvanic.ax.steering import (
    confirm_trial,
    discard_trial,
    is_environment,
    more_geometries,
    next_batch,
    next_stage,
    real_runs,
    switch_strategy,
)
from botorch_galvanic.ax.storage import load_client, save_client
from botorch_galvanic.ax.strategy import one_stage_strategy, staggered_strategy
from botorch_galvanic.ax.tables import attach_environment, attach_tables, read_tables

register()

__all__ = [
    "SimulatorMetric",
    "SimulatorRunner",
    "StaggeredRunner",
    "attach_environment",
    "attach_tables",
    "compare_costs",
    "confirm_trial",
    "discard_trial",
    "doubtful_trials",
    "error_history",
    "expand_domain",
    "fitted_surrogate",
    "is_environment",
    "load_client",
    "model_table",
    "more_geometries",
    "next_batch",
    "next_stage",
    "one_stage_strategy",
    "read_tables",
    "real_runs",
    "save_client",
    "set_domain",
    "staggered_strategy",
    "stop_reason",
    "suspect_trials",
    "switch_strategy",
]
