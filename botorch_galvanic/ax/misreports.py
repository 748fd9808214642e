"""What `complete_trial` accepts and should have refused, each with the call that mends it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

from botorch_galvanic.ax.parameters import Parameters
from botorch_galvanic.space import Point

SUFFIX = "_measured"
# On difflib's scale: "film_measure" is this like "film_measured", and "x1_measured" is not
# this like "x2_measured".
_ALIKE = 0.92


@dataclass(frozen=True)
class Report:
    """What was reported for one arm: the mean and standard error of each metric."""

    trial: int
    arm: Point
    results: dict[str, tuple[float, float]]
    parameters: Parameters

    @cached_property
    def measured(self) -> dict[str, float]:
        """The values really used. A derived parameter follows its sources, so it has none."""
        names = (name for name in self.arm if name + SUFFIX in self.results)
        return {k: self.results[k + SUFFIX][0] for k in names if k in self.parameters.space.names}

    def problem(self, outputs: Sequence[str], *, is_run: bool) -> str | None:
        """The first thing that is wrong with a completed trial's data, as a sentence."""
        found = next(self._problems(outputs if is_run else ()), None)
        return found and f"Trial {self.trial} {found}."

    def _problems(self, outputs: Sequence[str]) -> Iterator[str]:
        declared, measured = self.parameters.declared, self.measured
        for name, value in measured.items():
            if not self.parameters.can_take(name, value):
                yield (
                    f"reports {name}{SUFFIX} = {value}, which {declared[name]} cannot take. "
                    f"Correct it with {self._call(name + SUFFIX)}"
                )
        yield from self._bad_outcomes(outputs)
        for metric, (mean, _) in self.results.items():
            if metric in outputs or metric.removesuffix(SUFFIX) in measured or math.isnan(mean):
                continue
            if metric in self.arm:
                if mean != self.arm[metric]:
                    yield (
                        f"reports {metric} = {mean}, which Ax takes for an outcome. If that is the "
                        f"value really used, call {self._call(metric + SUFFIX, mean)}"
                    )
            # A misspelt measurement is settled once its value is attached under the proper name.
            elif mean not in measured.values():
                yield from self._stray_metric(metric, mean, is_run=bool(outputs))

    def _bad_outcomes(self, outputs: Sequence[str]) -> Iterator[str]:
        """A run may lack some outputs, or give NaN for them, but not all."""
        given = {name: self.results[name] for name in outputs if name in self.results}
        if outputs and not given:
            reported = f"only {', '.join(self.results)}" if self.results else "no data"
            yield (
                f"was completed without {' or '.join(outputs)}: it has {reported}. "
                f"Add it with {self._call(outputs[0])}"
            )
        has_one = any(math.isfinite(mean) for mean, _ in given.values())
        for name, (mean, sem) in given.items():
            mend = f"Correct it with {self._call(name)}"
            if math.isinf(mean) or not has_one:
                yield f"has {name} = {mean}, which is not a finite number. {mend}"
            if sem < 0 or math.isinf(sem):
                yield f"gives {name} a standard error of {sem}. {mend}"

    def _stray_metric(self, metric: str, mean: float, *, is_run: bool) -> Iterator[str]:
        """A run may report any other metric, unless it reads like a misspelt measurement."""
        unmeasured = {
            (name + SUFFIX).lower(): name + SUFFIX
            for name in self.parameters.space.names
            if name in self.arm.keys() - self.measured and self.parameters.declared[name].is_numeric
        }
        stray = f"reports {metric} = {mean}"
        withdraw = f"withdraw it with {self._call(metric, 'math.nan')}"
        if alike := get_close_matches(metric.lower(), unmeasured, n=1, cutoff=_ALIKE):
            meant = unmeasured[alike[0]]
            yield f"{stray}. If that is {meant}, call {self._call(meant, mean)}, or else {withdraw}"
        elif unmeasured and not is_run:
            yield (
                f"is an environment, and {stray}. It takes only measured values: "
                f"{', '.join(unmeasured.values())}. If that is one of them, call "
                f"{self._call('<parameter>' + SUFFIX, mean)}, or else {withdraw}"
            )

    def _call(self, metric: str, value: object = "value") -> str:
        return f'client.attach_data({self.trial}, {{"{metric}": {value}}})'
