"""The study's report: what it holds is gathered here, and drawn by the report layer."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from botorch_galvanic.report.design import design_plot
from botorch_galvanic.report.page import Section, render_page
from botorch_galvanic.study.output import exporting
from botorch_galvanic.study.output.axes import choice_inputs, log_inputs, numeric_inputs, paired
from botorch_galvanic.study.output.basis import study_basis
from botorch_galvanic.study.output.display import in_column_units, labels, shown
from botorch_galvanic.study.output.quantities import checked_by, quantities
from botorch_galvanic.study.output.scan_figures import scan_advice, scan_section
from botorch_galvanic.study.output.status import Status, study_status
from botorch_galvanic.study.plan.assessment import fingerprint, keep_assessment
from botorch_galvanic.study.store.book import MIN_RESULTS, Book, open_book
from botorch_galvanic.study.store.ledger import ReadOnlyError
from botorch_galvanic.study.store.records import RunEntry
from botorch_galvanic.study.store.settings import Settings

# The advice on costs plans a whole round. For more runs than this it is left to `next`.
_MOST_RUNS_ADVISED = 1000
_CORRECTIONS = ("corrected", "withdrawn", "requeued", "reopened", "expanded")


def report_page(folder: Path) -> str:
    """The ledger is read first and released, so that the fit holds no other command up."""
    with open_book(folder, write=False) as book:
        status, basis = study_status(book), fingerprint(book)
        record = [*_design(book), *scan_section(book), *_record(book)]
        if not quantities(book):
            waiting = f"The surrogate is fitted once there are {MIN_RESULTS} results."
            progress = _progress(book.settings, status, waiting)
            return render_page(status.name, [progress, *record, study_basis(book, None)])
        # These import torch, which takes seconds.
        from botorch_galvanic.study.output import opening
        from botorch_galvanic.study.output.findings import findings, measurements
        from botorch_galvanic.study.output.site_loss import own_situation
        from botorch_galvanic.study.plan.learner import Learner

        learner, advice, site = Learner(book), scan_advice(book), own_situation(book)
        record.append(study_basis(book, site.site if site else None))
    assessment = status.assessment
    if assessment is None or assessment.stale:
        assessment = learner.assess(advise=status.runs <= _MOST_RUNS_ADVISED)
        with suppress(ReadOnlyError), open_book(folder, write=True) as current:
            keep_assessment(current, assessment, basis)
    sections = [
        opening.at_a_glance(learner, assessment, site),
        *measurements(learner, assessment),
        opening.accuracy(learner, assessment, advice),
        _progress(book.settings, status, assessment.verdict),
        *findings(learner),
    ]
    slips = "Some results may be slips; see What limits the accuracy."
    notice = " ".join([*checked_by(book), *[slips] * bool(assessment.suspect_lines())])
    return render_page(status.name, [*sections, *record], notice=notice)


def _progress(settings: Settings, status: Status, verdict: str) -> Section:
    limits = [f"{name} = {value:g}" for name, value in settings.stop if value is not None]
    rule = f"{verdict} The stop rule in study.toml: {', '.join(limits) or 'none'}."
    rows = []
    for name, spec in settings.inputs.items():
        ends = " to ".join(shown(settings, name, end) for end in spec.bounds or ())
        described = (", ".join(spec.choices), "") if spec.choices else (ends, spec.scale)
        rows.append((name, *described, "yes" if spec.costly else "no"))
    inputs = pd.DataFrame(rows, columns=["input", "range", "scale", "costly"])
    spent = ". ".join([*status.counts(), "The study covers these inputs:"])
    return Section("Whether to stop", [rule, spent, inputs])


def _design(book: Book) -> list[Section]:
    settings, runs = book.settings, book.ledger.runs_with("done", "pending")
    if not runs:
        return []
    runs = sorted(runs, key=lambda run: (run.status == "pending", run.round))
    points = in_column_units(settings, pd.DataFrame([run.point for run in runs]))
    points["round"] = list(map(_occasion, runs))
    names = [*numeric_inputs(settings), *choice_inputs(settings)]
    figures = [
        design_plot(points, x, y, "round", log_inputs(settings), labels(settings))
        for x, y in paired(names) or [(names[0], "round")]
    ]
    # A choice such as the metal belongs to an environment, so show which has been where.
    costly = [name for name in numeric_inputs(settings) if name in settings.costly]
    for choice in choice_inputs(settings) if len(costly) > 1 else ():
        if choice in settings.costly:
            looks = log_inputs(settings), labels(settings)
            figures.append(
                design_plot(points, costly[0], costly[1], choice, *looks, grey_first=False)
            )
    return [Section("Design", ["Where the runs lie, round by round.", *figures])]


def _occasion(run: RunEntry) -> str:
    if run.status == "pending":
        return "waiting"
    return f"round {run.round}" if run.round else "brought in"


def _record(book: Book) -> list[Section]:
    history, settings = exporting.history_frame(book), book.settings
    environments = exporting.environments_frame(book)
    if len(environments):
        kept = [
            entry.proposed == entry.point
            for entry in book.ledger.environments.values()
            if entry.point
        ]
        environments.loc[kept, "proposed"] = "the same"
    tables = {
        "Runs": in_column_units(settings, exporting.runs_frame(book, "done", "pending", "failed")),
        "Environments": in_column_units(settings, environments),
        "Scans": exporting.scans_frame(book).replace({"cell": {"still": ""}}),
        "Corrections": history[history["action"].isin(_CORRECTIONS)],
    }
    return [Section(title, [table]) for title, table in tables.items() if len(table)]
