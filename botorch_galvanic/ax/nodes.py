"""The generation node that hands out a planned batch, and the criterion that switches stages."""

from dataclasses import asdict
from typing import Any

from ax.adapter.base import Adapter
from ax.adapter.registry import Generators
from ax.core.data import Data
from ax.core.experiment import Experiment
from ax.core.generator_run import GeneratorRun
from ax.core.observation import ObservationFeatures
from ax.exceptions.core import DataRequiredError
from ax.generation_strategy.generation_node import GenerationNode
from ax.generation_strategy.generator_spec import GeneratorSpec
from ax.generation_strategy.transition_criterion import TransitionCriterion

from .books import ENVIRONMENT, GEOMETRY, noted_run
from .campaign import Campaign
from .schedule import Batch
from .settings import Settings

_OTHER_STAGE = {ENVIRONMENT: GEOMETRY, GEOMETRY: ENVIRONMENT}


class StageIsDue(TransitionCriterion):
    """Met when the trials call for the stage `transition_to`. Stock criteria cannot alternate."""

    def is_met(self, experiment: Experiment, curr_node: GenerationNode) -> bool:
        assert isinstance(curr_node, StageNode)
        return curr_node.campaign.due_stage(experiment) == self.transition_to


class StageNode(GenerationNode):
    """One stage of a strategy. Ax asks for one arm at a time, so it hands a batch out in turn.

    `exact_outcomes` comes from a saved campaign: the digits that Ax's own storage drops.
    """

    def __init__(
        self, name: str, settings: dict[str, Any], exact_outcomes: list[list] | None = None
    ) -> None:
        super().__init__(
            name=name,
            generator_specs=[GeneratorSpec(Generators.BOTORCH_MODULAR)],
            transition_criteria=[StageIsDue(_OTHER_STAGE[name])] if name in _OTHER_STAGE else [],
        )
        self._campaign = Campaign(Settings(**settings), exact_outcomes or [])

    @property
    def _first_node(self) -> "StageNode":
        strategy = self._generation_strategy
        nodes = strategy.nodes_by_name.values() if strategy else [self]
        return next(node for node in nodes if isinstance(node, StageNode))

    @property
    def campaign(self) -> Campaign:
        """The stages of one strategy share their model and their plan."""
        return self._first_node._campaign

    def to_dict(self) -> dict[str, Any]:
        strategy = self._generation_strategy
        experiment = strategy._experiment if strategy and self is self._first_node else None
        # Database servers give the nodes 4,096 characters, too few for the outcomes.
        keeps_outcomes = experiment is not None and experiment.db_id is None
        return {
            "__type": type(self).__name__,
            "name": self.name,
            "settings": asdict(self._campaign.settings),
            "exact_outcomes": self.campaign.to_keep(self.experiment) if keeps_outcomes else None,
        }

    def new_trial_limit(self, raise_generation_errors: bool = False) -> int:
        """The size of the batch that is due. Ax asks before it switches stages."""
        try:
            return len(self.campaign.next_batch(self.experiment, {}).proposals)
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
        fixed_features: ObservationFeatures | None = None,
        **ignored: Any,
    ) -> GeneratorRun:
        """The next arm. `skip_fit` marks the later arms of one call, which no trial holds yet."""
        if n not in (None, 1) or (data is not None and data is not experiment.data):
            raise ValueError("The strategy makes one arm a trial (n=1), from the attached data.")
        if not skip_fit:
            fixed = experiment.search_space.get_disabled_parameter_fixed_features(fixed_features)
            batch = self.campaign.next_batch(experiment, fixed.parameters if fixed else {})
            self._handing_out = _HandOut(batch, self.campaign.settings)
        return self._handing_out.next_run()

    def _fit(self, experiment: Experiment, data: Data | None = None, **kwargs: Any) -> None:
        """Nothing to do: the campaign fits its model when that is first needed."""

    @property
    def _fitted_adapter(self) -> Adapter | None:
        strategy = self._generation_strategy
        return self.campaign.adapter(self.experiment) if strategy and strategy._experiment else None


class _HandOut:
    def __init__(self, batch: Batch, settings: Settings) -> None:
        self.batch, self.settings, self.position = batch, settings, 0

    def next_run(self) -> GeneratorRun:
        if self.position == len(self.batch.proposals):
            raise ValueError(
                f"The fixed parameters leave only {self.position} new points. "
                f"Ask for max_trials={self.position}."
            )
        parameters = self.batch.proposals[self.position].parameters
        note = self.batch.note(self.position, self.settings)
        self.position += 1
        return noted_run(parameters, self.batch.stage, note)
