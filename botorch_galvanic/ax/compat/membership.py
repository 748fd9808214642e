"""Which experiments have used one of our strategies. Every wrapper leaves the others alone.

Ax tells a node nothing when its strategy is set, so the strategy's attribute is watched.
"""

from ax.core.experiment import Experiment
from ax.generation_strategy.generation_strategy import GenerationStrategy

from botorch_galvanic.ax.compat.node import SelfFittingNode
from botorch_galvanic.ax.notes import NOTE_KEY, note_of


def has_used_our_strategies(experiment: Experiment) -> bool:
    """The notes on its trials tell so where the mark was not stored, as by earlier versions."""
    return NOTE_KEY in experiment._properties or any(map(note_of, experiment.trials.values()))


def mark_experiments_of_our_strategies() -> None:
    GenerationStrategy._experiment = property(_experiment, _set_experiment)  # type: ignore[assignment]


def _experiment(strategy: GenerationStrategy) -> Experiment | None:
    return vars(strategy).get("_experiment")


def _set_experiment(strategy: GenerationStrategy, experiment: Experiment | None) -> None:
    vars(strategy)["_experiment"] = experiment
    nodes = getattr(strategy, "_nodes", ())
    if experiment is not None and any(isinstance(node, SelfFittingNode) for node in nodes):
        experiment._properties[NOTE_KEY] = True
