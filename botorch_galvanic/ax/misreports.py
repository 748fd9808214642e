"""What `complete_trial` accepts and should have refused, each with the call that mends it."""

import math
from collections.abc import Iterator
from difflib import get_close_matches

from ax.core.parameter import DerivedParameter

from .books import Entry
from .domain import Domain

SUFFIX = "_measured"
# On difflib's scale: "film_measure" is this like "film_measured", and "x1_measured" is not
# this like "x2_measured".
_ALIKE = 0.92


def measured_values(entry: Entry, domain: Domain) -> dict[str, float]:
    """By parameter. A derived one is left out, because it follows its sources."""
    return {
        name: entry.results[name + SUFFIX][0]
        for name in entry.parameters
        if name + SUFFIX in entry.results and not isinstance(domain.space[name], DerivedParameter)
    }


def misreports(entry: Entry, domain: Domain, output: str, is_run: bool) -> Iterator[str]:
    """What is wrong with a completed trial's data, as the ends of sentences about it."""
    measured = measured_values(entry, domain)
    for name, value in measured.items():
        if not domain.can_take(name, value):
            yield (
                f"reports {name}{SUFFIX} = {value}, which {domain.space[name]} cannot take. "
                f"Correct it with {_call(entry, name + SUFFIX)}"
            )
    if is_run:
        yield from _bad_outcome(entry, output)
    unmeasured = [
        name + SUFFIX
        for name in domain.tunable(list(entry.parameters))
        if name not in measured and domain.space[name].is_numeric
    ]
    for metric, (mean, _) in entry.results.items():
        if metric.removesuffix(SUFFIX) in measured or math.isnan(mean):
            continue
        if metric in entry.parameters:
            if mean != entry.parameters[metric]:
                yield (
                    f"reports {metric} = {mean}, which Ax takes for an outcome. If that is the "
                    f"value really used, call {_call(entry, metric + SUFFIX, mean)}"
                )
        # A misspelt measurement is settled once its value is attached under the proper name.
        elif unmeasured and mean not in measured.values() and not (is_run and metric == output):
            yield from _stray_metric(entry, metric, unmeasured, is_run)


def _stray_metric(entry: Entry, metric: str, unmeasured: list[str], is_run: bool) -> Iterator[str]:
    """A run may report any other metric, unless it reads like a misspelt measurement."""
    mean, _ = entry.results[metric]
    stray = f"reports {metric} = {mean}"
    withdraw = f"withdraw it with {_call(entry, metric, 'math.nan')}"
    names = {name.lower(): name for name in unmeasured}
    if alike := get_close_matches(metric.lower(), names, n=1, cutoff=_ALIKE):
        meant = names[alike[0]]
        yield f"{stray}. If that is {meant}, call {_call(entry, meant, mean)}, or else {withdraw}"
    elif not is_run:
        yield (
            f"is an environment, and {stray}. It takes only measured values: "
            f"{', '.join(unmeasured)}. If that is one of them, call "
            f"{_call(entry, '<parameter>' + SUFFIX, mean)}, or else {withdraw}"
        )


def _bad_outcome(entry: Entry, output: str) -> Iterator[str]:
    mend = _call(entry, output)
    if output not in entry.results:
        reported = f"only {', '.join(entry.results)}" if entry.results else "no data"
        yield f"was completed without {output}: it has {reported}. Add it with {mend}"
        return
    mean, sem = entry.results[output]
    if not math.isfinite(mean):
        yield f"has {output} = {mean}, which is not a finite number. Correct it with {mend}"
    if sem < 0 or math.isinf(sem):
        yield f"gives {output} a standard error of {sem}. Correct it with {mend}"


def _call(entry: Entry, metric: str, value: object = "value") -> str:
    return f'client.attach_data({entry.trial}, {{"{metric}": {value}}})'
