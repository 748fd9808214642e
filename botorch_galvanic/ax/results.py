"""Joins the reported data to the books, and refuses what `complete_trial` should have."""

import math
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ax.core.data import MAP_KEY, Data
from ax.core.parameter import ParameterType

from .books import COMPLETED, Books, Entry
from .domain import Domain

SUFFIX = "_measured"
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
                found = list(_problems(entry, domain, output, kept is checked.runs))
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


def _measured(entry: Entry) -> dict[str, float]:
    names = [name for name in entry.parameters if name + SUFFIX in entry.results]
    return {name: entry.results[name + SUFFIX][0] for name in names}


def _as_measured(entry: Entry, domain: Domain) -> Entry:
    measured = {
        name: domain.space[name].python_type(value) for name, value in _measured(entry).items()
    }
    proposed = {name: entry.parameters[name] for name in measured}
    return replace(entry, parameters=entry.parameters | measured, proposed=proposed)


def _problems(entry: Entry, domain: Domain, output: str, is_run: bool) -> Iterator[str]:
    def mend(metric: str, value: object = "value") -> str:
        return f'client.attach_data({entry.trial}, {{"{metric}": {value}}})'

    measured = _measured(entry)
    for name, value in measured.items():
        whole = domain.space[name].parameter_type is ParameterType.INT
        if not domain.accepts({name: value}, [name]) or (whole and not value.is_integer()):
            yield (
                f"reports {name}{SUFFIX} = {value}, which {domain.space[name]} cannot take. "
                f"Correct it with {mend(name + SUFFIX)}"
            )
    others = {
        metric: mean
        for metric, (mean, _) in entry.results.items()
        if metric.removesuffix(SUFFIX) not in measured and not math.isnan(mean)
    }
    for metric, mean in others.items():
        if metric in entry.parameters and mean != entry.parameters[metric]:
            yield (
                f"reports {metric} = {mean}, which Ax takes for an outcome. If that is the value "
                f"really used, call {mend(metric + SUFFIX, mean)}"
            )
    if is_run:
        yield from _outcome_problems(entry, output, mend(output))
        return
    # A stray metric may be a misspelt measurement, unless that was since given its proper name.
    unmeasured = [
        name + SUFFIX
        for name in domain.tunable(domain.environment)
        if name not in measured and domain.space[name].is_numeric
    ]
    for metric, mean in others.items():
        if unmeasured and metric not in entry.parameters and mean not in measured.values():
            yield (
                f"is an environment, and reports {metric} = {mean}. It takes only measured "
                f"values: {', '.join(unmeasured)}. Attach the one meant, as in "
                f"{mend(unmeasured[0], mean)}, or withdraw it with {mend(metric, 'math.nan')}"
            )


def _outcome_problems(entry: Entry, output: str, mend: str) -> Iterator[str]:
    if output not in entry.results:
        reported = f"only {', '.join(entry.results)}" if entry.results else "no data"
        yield f"was completed without {output}: it has {reported}. Add it with {mend}"
        return
    mean, sem = entry.results[output]
    if not math.isfinite(mean):
        yield f"has {output} = {mean}, which is not a finite number. Correct it with {mend}"
    if sem < 0 or math.isinf(sem):
        yield f"gives {output} a standard error of {sem}. Correct it with {mend}"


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
