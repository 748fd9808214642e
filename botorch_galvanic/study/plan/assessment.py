"""What the last fit found. The ledger keeps it, so that `status` needs no fit and no torch."""

import hashlib
import math
import zlib
from dataclasses import dataclass, field, replace
from typing import Any

from botorch_galvanic.study.store.book import Book
from botorch_galvanic.study.wording import count, numbers

_CHECKS_SHOWN = 8


@dataclass(frozen=True)
class Assessment:
    """What `next` or `report` found when it last fitted the surrogate.

    Attributes:
        runs: How many results it had.
        error: The goal's estimated error. Under the goal "accuracy" that is the mean absolute error
            of the first output, in its unit, beneath the scatter of single runs and scans.
        stop: The reason to stop, if there is one.
        advice: What buys more accuracy for its cost.
        stale: Whether the results or the settings have changed since.
        relative_error: The error as a share.
        errors: The error of each output that the study is planned for, in words.
        suspects: By output, the numbers of the runs whose results are set aside as slips.
        doubtful: Likewise, those that the others do not bear out, but that are kept.
        best: Under an optimum goal, the number of the best run, or those of the trade-off.
        checks: For each result of a real couple, the number of its `measurement`, its `output` and
            `unit`, the value `measured`, and the `predicted`, `low` and `high` without it.

    Example:
        >>> from botorch_galvanic.study import Assessment
        >>> Assessment(40, 0.2, None, None, errors={"current": "0.2 mA/m (3%)"}).lines()[0]
        'Estimated error: 0.2 mA/m (3%), from 40 runs.'
    """

    runs: int
    error: float | None
    stop: str | None
    advice: str | None
    stale: bool = False
    relative_error: float | None = None
    errors: dict[str, str] = field(default_factory=dict)
    suspects: dict[str, list[int]] = field(default_factory=dict)
    doubtful: dict[str, list[int]] = field(default_factory=dict)
    best: list[int] = field(default_factory=list)
    checks: list[dict[str, Any]] = field(default_factory=list)

    def lines(self) -> list[str]:
        """All of it, as sentences."""
        lines, runs = [], count(self.runs, "run")
        # The outputs of one front or target share one error.
        for error in dict.fromkeys(self.errors.values()):
            names = " and ".join(name for name, own in self.errors.items() if own == error)
            of = f" of {names}" * (len(self.errors) > 1)
            lines.append(f"Estimated error{of}: {error}, from {runs}.")
        lines += [self.verdict, *filter(None, [self.advice])]
        return [*lines, *self.suspect_lines(), *self.check_lines()]

    def check_lines(self) -> list[str]:
        """The measurements beside their held-out predictions. Of many, the worst are listed."""
        if not self.checks:
            return []
        inside = sum(row["low"] <= row["measured"] <= row["high"] for row in self.checks)
        worst = sorted(self.checks, key=_miss)[-_CHECKS_SHOWN:]
        line = (
            "  Measurement {measurement}: {output} {measured:.3g} {unit}, predicted "
            "{predicted:.3g} ({low:.3g} to {high:.3g})"
        )
        return [
            "Measured results within the 95% interval that the study gives without each: "
            f"{inside} of {len(self.checks)}.",
            *(line.format(**row) for row in self.checks if row in worst),
        ]

    @property
    def verdict(self) -> str:
        """Whether to stop, as a sentence."""
        return f"Stop: {self.stop}" if self.stop else "The stop rule is not met yet."

    def suspect_lines(self) -> list[str]:
        """The slips, and what to do about them."""
        return [
            f"Set aside as a likely slip: the {name} of {numbers('run', runs)}, which the other "
            f"runs contradict. If a value is wrong, `record` it again with `correct=True`. If it "
            f"is right, `record` with `runs={runs[0]}` `confirm=True`."
            for name, runs in self.suspects.items()
        ] + [
            f"Kept, but worth a second look: the {name} of {numbers('run', runs)}, which the other "
            f"runs do not bear out. If a value is right, `record` with `runs={runs[0]}` "
            "`confirm=True`."
            for name, runs in self.doubtful.items()
        ]


def _miss(check: dict[str, Any]) -> float:
    return abs(check["measured"] - check["predicted"]) / (check["high"] - check["low"] or 1)


def fingerprint(book: Book) -> str:
    """Changes whenever a fit, or the verdict on it, would."""
    ledger = book.ledger
    finished = [*ledger.runs_with("done"), *ledger.measurements_with("done")]
    runs = [(run.point, run.environment, run.results) for run in finished]
    files = [zlib.crc32((book.folder / path).read_bytes()) for path in book.settings.files.values()]
    basis = (runs, ledger.records.cost(1e6, 1), book.cost, [*ledger.scans.values()], files)
    return hashlib.sha256(repr((basis, book.settings)).encode()).hexdigest()


def keep_assessment(book: Book, assessment: Assessment, basis: str) -> None:
    """`basis` is the fingerprint that it was made for."""
    named = [*assessment.suspects.items(), *assessment.doubtful.items()]
    values = [
        [name, run, book.ledger.runs[run].values.get(name)] for name, runs in named for run in runs
    ]
    book.ledger.put_fact("assessment", {**vars(assessment), "basis": basis, "named": values})


def last_assessment(book: Book) -> Assessment | None:
    kept: dict[str, Any] | None = book.ledger.fact("assessment")
    if kept is None:
        return None
    named = kept.pop("named", [])
    for name, values in kept.pop("judged", {}).items():  # As format 2 kept them.
        named += [[name, *pair] for pair in zip(kept["suspects"][name], values, strict=True)]
    # A result that was corrected or confirmed since is in doubt no longer.
    standing = {
        (name, run)
        for name, run, value in named
        if (result := book.ledger.runs[run].results.get(name))
        and (result.value, result.confirmed) == (value, False)
    }
    for key in ("suspects", "doubtful"):
        left = {k: [r for r in runs if (k, r) in standing] for k, runs in kept.get(key, {}).items()}
        kept[key] = {name: runs for name, runs in left.items() if runs}
    values = {number: entry.values for number, entry in book.ledger.measurements.items()}
    kept["checks"] = [
        check
        for check in kept.get("checks", ())
        if math.isclose(
            values[check["measurement"]].get(check["output"], math.nan), check["measured"]
        )
    ]
    stale = kept.pop("basis") != fingerprint(book)
    return replace(Assessment(**kept), stale=stale)
