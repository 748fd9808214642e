"""Joins the reported data to the books, and refuses what `complete_trial` should have."""

import math
import warnings
from collections import defaultdict
from dataclasses import replace

from ax.core.data import MAP_KEY, Data

from .books import COMPLETED, Books, Entry
from .domain import Domain
from .misreports import SUFFIX, measured_values, misreports

MAX_LISTED = 10


def with_results(books: Books, data: Data, domain: Domain, output: str) -> Books:
    """The entries that belong to `domain`, with their results and the values really used."""
    reported = _latest_results(data)
    checked, problems, left_out = Books([], []), [], []
    for entries, kept, names in (
        (books.environments, checked.environments, domain.environment),
        (books.runs, checked.runs, domain.names),
    ):
        for entry in entries:
            results = reported.get((entry.trial, entry.arm), {})
            entry = replace(entry, parameters=domain.backfilled(entry.parameters, names))
            if not domain.accepts(entry.parameters, names):
                if entry.status == COMPLETED and math.isfinite(_mean(results, output)):
                    left_out.append(entry.trial)
                continue
            if entry.status == COMPLETED:
                entry = replace(entry, results=results)
                found = list(misreports(entry, domain, output, kept is checked.runs))
                problems += [f"Trial {entry.trial} {problem}." for problem in found[:1]]
                entry = entry if found else _as_measured(entry, domain)
            kept.append(entry)
    if problems:
        if len(problems) > MAX_LISTED:
            problems[MAX_LISTED:] = [f"{len(problems) - MAX_LISTED} more trials are affected."]
        last = "To give a trial up, call botorch_galvanic.ax.discard_trial(client, trial_index)."
        raise ValueError("\n".join([*problems, last]))
    if left_out:
        warnings.warn(
            f"The model leaves out {len(left_out)} completed trials, starting with "
            f"{left_out[:MAX_LISTED]}: each lacks a parameter, has a choice or fixed value that "
            "is not in the search space, or is not positive on a log scale.",
            stacklevel=2,
        )
    _warn_of_late_corrections(checked)
    return checked


def _latest_results(data: Data) -> dict[tuple[int, str], dict[str, tuple[float, float]]]:
    frame = data.full_df
    if data.has_step_column:
        frame = frame.sort_values(MAP_KEY, kind="stable", na_position="last")
    results: dict = defaultdict(dict)
    columns = (frame[name].tolist() for name in ("trial_index", "arm_name", "metric_name"))
    for trial, arm, metric, mean, sem in zip(*columns, frame["mean"], frame["sem"], strict=True):
        results[trial, arm][metric] = (mean, sem)
    return results


def _mean(results: dict[str, tuple[float, float]], metric: str) -> float:
    return results[metric][0] if metric in results else math.nan


def _as_measured(entry: Entry, domain: Domain) -> Entry:
    if not (measured := measured_values(entry, domain)):
        return entry
    used = {name: domain.space[name].python_type(value) for name, value in measured.items()}
    parameters = domain.completed(entry.parameters | used, list(entry.parameters))
    proposed = {name: entry.parameters[name] for name in measured}
    return replace(entry, parameters=parameters, proposed=proposed)


def _warn_of_late_corrections(books: Books) -> None:
    environments: dict[int | None, Entry] = {entry.trial: entry for entry in books.environments}
    changed = {
        parent.trial
        for run in books.runs
        if run.status == COMPLETED and (parent := environments.get(run.parent))
        for name in parent.proposed.keys() - run.proposed.keys()
        if run.parameters[name] != parent.parameters[name]
    }
    if changed:
        warnings.warn(
            f"The measured values of trials {sorted(changed)} changed after their geometries were "
            "handed out. Those runs keep the values in their arms. To correct a run, attach "
            f"<parameter>{SUFFIX} to it too.",
            stacklevel=3,
        )
