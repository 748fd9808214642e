"""The generation node that hands out a planned batch, and the criterion that switches stages."""

from contextlib import AbstractContextManager
from typing import Any

from ax.adapter.base import Adapter
from ax.adapter.registry import Generators
from ax.api.client import Client
from ax.core.data import Data
from ax.core.experiment import Experiment
from ax.core.generator_run import GeneratorRun
from ax.exceptions.core import DataRequiredError
from ax.generation_strategy.generation_node import GenerationNode
from ax.generation_strategy.generator_spec import GeneratorSpec
from ax.generation_strategy.transition_criterion import TransitionCriterion

from botorch_galvanic.ax.compat.client import experiment_of, strategy_of
from botorch_galvanic.ax.compat.node import SelfFittingNode
from botorch_galvanic.ax.front import Front, Snapshot
from botorch_galvanic.ax.notes import HandOut
from botorch_galvanic.ax.settings import NodeSettings
from botorch_galvanic.campaign.schedule import ENVIRONMENT, GEOMETRY
from botorch_galvanic.space import Point

_OTHER_STAGE = {ENVIRONMENT: GEOMETRY, GEOMETRY: ENVIRONMENT}


class StageIsDue(TransitionCriterion):
    """Met when the trials call for the stage `transition_to`. Stock criteria cannot alternate."""

    def is_met(self, experiment: Experiment, curr_node: GenerationNode) -> bool:
        assert isinstance(curr_node, StageNode)
        requested = curr_node.front.requested
        stage = requested.stage if requested else curr_node.front.at(experiment).due_stage
        return stage == self.transition_to


class StageNode(SelfFittingNode):
    """One stage of a strategy. Ax asks for one arm at a time, so it hands a batch out in turn.

    From a saved campaign, `settings` are plain values, and `exact_outcomes` has the digits that
    version 0.1.0 kept apart from the outcomes.
    """

    def __init__(
        self,
        name: str,
        settings: NodeSettings | dict[str, Any],
        exact_outcomes: list[list] | None = None,
    ) -> None:
        super().__init__(
            name=name,
            generator_specs=[GeneratorSpec(Generators.BOTORCH_MODULAR)],
            transition_criteria=[StageIsDue(_OTHER_STAGE[name])] if name in _OTHER_STAGE else [],
        )
        settings = NodeSettings.from_data(settings) if isinstance(settings, dict) else settings
        self.own_front = Front(settings, exact_outcomes or [])

    @property
    def front(self) -> Front:
        """The stages of one strategy share their settings, their model and their plan."""
        return self.first_node.own_front

    def adapter_for(self, experiment: Experiment) -> Adapter:
        return self.front.at(experiment).adapter

    def asked_for(self, experiment: Experiment, fixed: Point, count: int) -> AbstractContextManager:
        now = self.front.at(experiment)
        batch = (
            now.measurements(fixed, count)
            if now.parameters.is_real(fixed)
            else now.next_batch(fixed)
        )
        return self.front.handing_out(batch)

    def to_dict(self) -> dict[str, Any]:
        saved: dict[str, Any] = {"__type": type(self).__name__, "name": self.name, "settings": {}}
        if self is self.first_node:
            saved["settings"] = self.front.settings.to_data()
            # Database servers give the nodes 4,096 characters, too few for the outcomes.
            experiment = self.experiment_if_set
            if self.front.saved_outcomes and experiment is not None and experiment.db_id is None:
                saved["exact_outcomes"] = self.front.saved_outcomes
        return saved

    def new_trial_limit(self, raise_generation_errors: bool = False) -> int:
        """The size of the batch that is due. Ax asks before it switches stages."""
        try:
            return len(self.front.at(self.experiment).next_batch({}).proposals)
        except DataRequiredError:
            if raise_generation_errors:
                raise
            return 0

    def gen(
        self,
        *,
        experiment: Experiment,
        skip_fit: bool = False,
        data: Data | None = None,
        n: int | None = None,
        **ignored: Any,
    ) -> GeneratorRun:
        """The next arm. `skip_fit` marks the later arms of one call, which no trial holds yet."""
        if n not in (None, 1) or (data is not None and data is not experiment.data):
            raise ValueError("The strategy makes one arm a trial (n=1), from the attached data.")
        if not skip_fit:
            now = self.front.at(experiment)
            batch = now.next_batch({})
            self._handing_out = HandOut(batch, now.parameters, stored=batch == now.stored)
        return self._handing_out.next_run()


def front_if_ours(client: Client) -> Front | None:
    node = strategy.current_node if (strategy := strategy_of(client)) else None
    return node.front if isinstance(node, StageNode) else None


def front_of(client: Client) -> Front:
    if (front := front_if_ours(client)) is None:
        raise ValueError(
            "This needs one of this package's strategies. Call "
            "client.set_generation_strategy(staggered_strategy(...)) first."
        )
    return front


def snapshot_of(client: Client) -> Snapshot:
    return front_of(client).at(experiment_of(client))
