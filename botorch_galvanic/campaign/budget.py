"""What a campaign pays, and how much more it may ask for."""

from dataclasses import dataclass, field, replace

from botorch_galvanic.campaign.records import Records, having
from botorch_galvanic.design.costs import checked_cost
from botorch_galvanic.learning import StopRule


@dataclass(frozen=True)
class Budget:
    """What an environment, a run and a real measurement cost, and the rule that limits spending.

    Without a `measurement_cost`, the advice on cost leaves measurements out.
    """

    scan_cost: float = 0
    simulation_cost: float = 0
    rule: StopRule = field(default_factory=StopRule)
    measurement_cost: float | None = None

    def __post_init__(self) -> None:
        checked_cost(self.scan_cost, "scan_cost")
        checked_cost(self.simulation_cost, "simulation_cost")
        checked_cost(self.measurement_cost or 0, "measurement_cost")

    def spent(self, records: Records) -> float:
        """What the `records` that have an outcome cost."""
        return float(records.cost(self.scan_cost, self.simulation_cost, self.measurement_cost or 0))

    def promised(self, records: Records) -> float:
        """The same with those that are pending."""
        return self.spent(_all_done(records))

    def left(self, records: Records, runs_per_scan: int = 1) -> tuple[float, float]:
        """How many more runs, and scans, may be asked for. What is pending counts as spent."""
        promised = _all_done(records)
        return self.rule.allowance(
            runs=len(having("done", promised.simulations)),
            scans=promised.scans,
            cost=self.spent(promised),
            scan_cost=self.scan_cost,
            simulation_cost=self.simulation_cost,
            runs_per_scan=runs_per_scan,
        )


def _all_done(records: Records) -> Records:
    scans, runs = (
        [replace(r, status="done") if r.status == "pending" else r for r in part]
        for part in (records.environments, records.runs)
    )
    return Records(scans, runs)  # type: ignore[arg-type]
