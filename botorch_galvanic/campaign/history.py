"""A campaign's error round by round, and whether to stop."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from botorch_galvanic.campaign.budget import Budget
from botorch_galvanic.campaign.records import having
from botorch_galvanic.campaign.state import Campaign
from botorch_galvanic.design import Accuracy
from botorch_galvanic.learning import cross_validate
from botorch_galvanic.learning.aims import belief_of, error_columns
from botorch_galvanic.space import Point

COUNTS = ["round", "environments", "runs", "cost"]
ERRORS = ["validation_error", "expected_error", "error", "relative_error"]


def rounds_with_results(campaign: Campaign) -> list[int]:
    return sorted({run.round for run in having("done", campaign.records.runs)})


def history(
    campaign: Campaign,
    budget: Budget,
    rounds: Sequence[int],
    *,
    validate: bool = True,
    fixed: Point | None = None,
) -> pd.DataFrame:
    """A row for each of `rounds`, with the columns of `ax.error_history`.

    An earlier round's model is today's, given only the runs up to then. So nothing is refitted, and
    the errors differ by what the runs taught, not by the scatter between fits. They are
    those of the slice with the `fixed` values.
    """
    if not rounds:
        return pd.DataFrame(columns=[*COUNTS, *ERRORS])
    region, rows = campaign.region(fixed)[1], []
    for round_ in rounds:
        records = campaign.records.until(round_)
        counts = [
            round_,
            records.scans,
            len(having("done", records.simulations)),
            budget.spent(records),
        ]
        row = dict(zip(COUNTS, counts, strict=True)) | dict.fromkeys(ERRORS, math.nan)
        surrogates = campaign.surrogates(last_round=round_)
        # Until every output has a model, no error can speak for the campaign.
        if surrogates.keys() >= set(campaign.names) and (aim := campaign.aim(surrogates)):
            first = surrogates[campaign.names[0]]
            errors = error_columns(aim, region)
            expected = errors["error"]
            if campaign.goals[campaign.names[0]] != Accuracy.name:
                where = aim.goals[campaign.names[0]].where
                belief = belief_of(first, campaign.space)
                expected = Accuracy((belief,), where=where).shortfall(region).error
            row |= errors | {"expected_error": expected}
            if validate and len(set(first.fit_.groups)) > 1:
                # Given all its rows, it is the GP alone, whose folds need no training.
                alone = first.given(np.arange(len(first.fit_.groups)))
                row["validation_error"] = cross_validate(alone, "loo").mae
        rows.append(row)
    return pd.DataFrame(rows)


def reason_to_stop(campaign: Campaign, budget: Budget, rows: pd.DataFrame) -> str | None:
    """Why the budget's rule ends the campaign, given the last `rows` of its history, or None."""
    units = {output.name: output.unit for output in campaign.outputs}
    if len(rows):
        # What failed after the last round with results was paid for too.
        spent = budget.spent(campaign.records)
        rows = rows.assign(cost=spent, environments=campaign.records.scans)
    if rows["error"].isna().all():
        # Without a model there is no error of any output to hold against its target.
        return replace(budget.rule, target_error=None).reason(rows)
    return budget.rule.reason(rows, campaign.goals, units)
