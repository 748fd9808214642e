"""The report's section on the scans, and what they say would narrow the intervals."""

from collections import Counter
from contextlib import suppress

import pandas as pd

from botorch_galvanic.report.curves import Fitted, polarization_plot
from botorch_galvanic.report.page import Block, Section
from botorch_galvanic.report.quantities import length
from botorch_galvanic.study.output.display import described
from botorch_galvanic.study.record.solving import solve_rows
from botorch_galvanic.study.store.book import Book
from botorch_galvanic.study.store.records import ROLES, EnvironmentEntry, by_environment

_USUAL_FILM = 1e-4  # m. The curves are drawn for the study's film that is nearest to it.
_MOST_FIGURES = 24
# The advice comes from the latest environments, and from a few runs of each.
_ADVISERS, _RUNS_EACH, _MOST_ADVICE = 4, 3, 3


def scan_section(book: Book) -> list[Section]:
    ledger = book.ledger
    scanned = [
        environment
        for environment in ledger.environments_with("done", "pending")
        if any(ledger.own_scans(environment.id, role) for role in ROLES)
    ]
    if not scanned:
        return []
    about = (
        "Points are the scans as measured. Lines are the curves that the solver uses: replicates "
        "combined, corrected for ohmic drop, and with oxygen reduction carried to each run's film. "
        "They are dotted where no scan reached."
    )
    if len(scanned) > _MOST_FIGURES:
        about += f" These are the latest {_MOST_FIGURES} of {len(scanned):,} environments."
    findings: dict[int, dict[str, object]] = {}
    figures = [_figure(book, environment, findings) for environment in scanned[-_MOST_FIGURES:]]
    table: list[Block] = [pd.DataFrame(findings.values())] if findings else []
    return [Section("Polarization curves", [about, *table, *figures])]


def _figure(book: Book, environment: EnvironmentEntry, findings: dict[int, dict]) -> Block:
    """It adds a row to `findings` for each scan that has none yet."""
    settings, metals, film = book.settings, [], _USUAL_FILM
    if settings.solver.knows("film_thickness"):
        thinnest, thickest = settings.solver.ends("film_thickness")
        film = min(max(film, thinnest), thickest)
    for role in ROLES:
        entries = book.ledger.scans_in_use(environment.id, role)
        fitted: dict[str, Fitted] = {}
        measured = {f"{role}, scan {e.id}: {e.source}": book.curve(e) for e in entries}
        metals.append((measured, fitted))
        try:
            if not entries or (fit := book.fit(environment.id, entries)) is None:
                continue
            fitted[f"{role} under a film of {length(film)}"] = (
                fit,
                film,
                settings.solver.service_layer,
            )
            found = fit.findings
        except ValueError as error:
            found = (str(error),) * len(entries)
        for entry, finding in zip(entries, found, strict=True):
            row = {"scan": entry.id, "file": entry.source, "its cell": finding}
            findings.setdefault(entry.id, row)
    title = f"Environment {environment.id}: {described(settings, environment.point)}"
    return polarization_plot(metals, settings.solver.scale, title)


def scan_advice(book: Book) -> list[str]:
    """The measurements that would narrow the runs' own intervals, the most often named first."""
    if book.settings.solver.obstacle:
        return []
    groups = by_environment(book.ledger.runs_with("done"))
    advice: Counter[str] = Counter()
    for environment in [number for number in groups if number is not None][-_ADVISERS:]:
        runs = book.settings.solver.arguments([run.point for run in groups[environment]])
        alike = runs[runs["shape"] == runs["shape"].iloc[0]].head(_RUNS_EACH)
        # Scans that cannot be fitted are explained beside their figure.
        with suppress(ValueError):
            advice.update(solve_rows(book, environment, alike).messages)
    return [message for message, _ in advice.most_common(_MOST_ADVICE)]
