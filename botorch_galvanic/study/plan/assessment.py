"""What the last fit found. The ledger keeps it, so that `status` needs no fit and no torch."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Any

from botorch_galvanic.study.store.book import Book
from botorch_galvanic.study.wording import count, numbers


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

    def lines(self) -> list[str]:
        """All of it, as sentences."""
        named = len(self.errors) > 1
        lines = [
            f"Estimated error{f' of {name}' * named}: {error}, from {count(self.runs, 'run')}."
            for name, error in self.errors.items()
        ]
        return [*lines, self.verdict, *filter(None, [self.advice]), *self.suspect_lines()]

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
        ]


def fingerprint(book: Book) -> str:
    """Changes whenever a fit, or the verdict on it, would."""
    ledger = book.ledger
    runs = [(run.point, run.environment, run.results) for run in ledger.runs_with("done")]
    basis = (runs, ledger.records.cost(1e6, 1), list(ledger.scans.values()), book.settings)
    return hashlib.sha256(repr(basis).encode()).hexdigest()


def keep_assessment(book: Book, assessment: Assessment, basis: str) -> None:
    """`basis` is the fingerprint that it was made for."""
    judged = {
        name: [book.ledger.runs[run].values.get(name) for run in runs]
        for name, runs in assessment.suspects.items()
    }
    book.ledger.put_fact("assessment", {**vars(assessment), "basis": basis, "judged": judged})


def last_assessment(book: Book) -> Assessment | None:
    kept: dict[str, Any] | None = book.ledger.fact("assessment")
    if kept is None:
        return None
    done = {run.id: run.results for run in book.ledger.runs_with("done")}
    suspects: dict[str, list[int]] = {}
    for name, values in kept.pop("judged", {}).items():
        for run, value in zip(kept["suspects"][name], values, strict=True):
            # A result that was corrected or confirmed since is a suspect no longer.
            result = done.get(run, {}).get(name)
            if result and result.value == value and not result.confirmed:
                suspects.setdefault(name, []).append(run)
    stale = kept.pop("basis") != fingerprint(book)
    return replace(Assessment(**kept), stale=stale, suspects=suspects)
