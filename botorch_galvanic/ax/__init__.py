"""The Ax plug-in. Importing it registers everything, which must happen before a load."""

from .growth import expand_domain
from .history import error_history, stop_reason
from .registration import register
from .runner import SimulatorMetric, SimulatorRunner
from .steering import (
    compare_costs,
    discard_trial,
    fitted_surrogate,
    model_table,
    more_geometries,
    next_batch,
    switch_strategy,
)
from .storage import load_client, save_client
from .strategy import one_stage_strategy, staggered_strategy
from .tables import attach_tables, read_tables

register()

__all__ = [
    "SimulatorMetric",
    "SimulatorRunner",
    "attach_tables",
    "compare_costs",
    "discard_trial",
    "error_history",
    "expand_domain",
    "fitted_surrogate",
    "load_client",
    "model_table",
    "more_geometries",
    "next_batch",
    "one_stage_strategy",
    "read_tables",
    "save_client",
    "staggered_strategy",
    "stop_reason",
    "switch_strategy",
]
