"""The sections of the report that test the surrogates, and show what they have learned."""

from itertools import compress

import pandas as pd

from botorch_galvanic.learning import sobol_indices
from botorch_galvanic.report.accuracy import learning_curve, parity_plot, sensitivity_plot
from botorch_galvanic.report.page import Block, Section
from botorch_galvanic.report.quantities import IntervalEstimate
from botorch_galvanic.study.output.display import in_column_units
from botorch_galvanic.study.output.exporting import measurements_frame
from botorch_galvanic.study.output.maps import response_maps
from botorch_galvanic.study.plan.assessment import Assessment
from botorch_galvanic.study.plan.correction import ESTIMATE
from botorch_galvanic.study.plan.learner import Learner
from botorch_galvanic.study.plan.validation import Validator
from botorch_galvanic.study.record.entries import MEASUREMENT

_ERRORS = {"validation_error": "Cross-validated", "expected_error": "Expected over the domain"}
_MOST_POINTS = 1000


def findings(learner: Learner) -> list[Section]:
    return [
        Section("Response maps", response_maps(learner)),
        Section("Sensitivities", _sensitivities(learner)),
        Section("Learning curve", _learning(learner)),
        Section("Validation", _validation(learner)),
    ]


def measurements(learner: Learner, assessment: Assessment) -> list[Section]:
    """Each real couple beside what the study predicts without it."""
    if not assessment.checks:
        return []
    settings, checks = learner.settings, pd.DataFrame(assessment.checks)
    record = in_column_units(settings, measurements_frame(learner.book, "done"))
    record = record.drop(columns=["status", "stated"])
    blocks: list[Block] = []
    figures = []
    for name, rows in checks.groupby("output", sort=False):
        estimates = [str(IntervalEstimate(*row)) for row in rows[ESTIMATE].to_numpy()]
        by_number = dict(zip(rows["measurement"], estimates, strict=True))
        at = list(record).index(label := settings.label(str(name))) + 1
        record.insert(at, f"{name} predicted without it", record.iloc[:, 0].map(by_number))
        figures.append(parity_plot(rows["measured"], **rows[ESTIMATE], label=label))
    stated = pd.DataFrame(
        {MEASUREMENT: entry.id} | entry.stated
        for entry in learner.book.ledger.measurements_with("done")
        if entry.stated
    )
    if len(stated):
        blocks += ["Those currents are for a whole film, and were worked out from:", stated]
    return [Section("Measurements", [assessment.check_lines()[0], record, *blocks, *figures])]


def _learning(learner: Learner) -> list[Block]:
    output = learner.settings.output
    about = (
        f"The error of {output.name} after each round: today's model, given only the runs up to "
        "then. The expected error leaves out the scatter of single specimens and runs."
    )
    history = learner.history()
    errors = {name: title for name, title in _ERRORS.items() if history[name].notna().any()}
    about += " The cross-validated error includes it." * ("validation_error" in errors)
    return [about, learning_curve(history, errors=errors, unit=output.unit)]


def _validation(learner: Learner) -> list[Block]:
    settings, validator, rows, figures = learner.settings, Validator(learner), [], []
    for name in learner.predictable:
        runs = learner.campaign.records.with_result(name)
        points, is_run = [run.point for run in runs], [not run.real for run in runs]
        environments = [repr([point[costly] for costly in settings.costly]) for point in points]
        if len(set(compress(environments, is_run))) > 1:
            left_out, groups = "one environment", environments
        elif len(set(compress(groups := list(map(repr, points)), is_run))) > 1:
            left_out = "one run"
        else:
            continue
        check = validator.check(name, groups)
        rows.append(
            {
                "output": settings.label(name),
                "left out at a time": left_out,
                "mean absolute error": check.mae,
                "root mean square error": check.rmse,
                "relative error": f"{check.relative_error:.1%}",
                "inside the 95% interval": f"{check.coverage:.0%}",
            }
        )
        columns = check.predictions.loc[is_run, ["observed", *ESTIMATE]]
        if len(columns) > _MOST_POINTS:
            columns = columns[["observed", "predicted"]]
        figures.append(parity_plot(**columns, label=settings.label(name)))
    if not rows:
        return ["All the runs have the same inputs, so none can be left out."]
    about = "Each run is predicted from the others."
    if settings.costly:
        about += " Runs in one environment share its scans, so they are left out together."
    if validator.trends:
        about += " Those scans are left out of the solver's trend too."
    return [_method(learner), about, pd.DataFrame(rows), *figures]


def _method(learner: Learner) -> str:
    if learner.settings.rounds.method == "paper":
        return "The surrogate is that of the published method, as it was printed."
    fits = {name: learner.surrogate(name).fit_ for name in learner.predictable}
    text = (
        "Each output has a Gaussian process, on the scale that suits its results best, with a "
        "covariance that is averaged over the candidates that fit them."
    )
    if led := [name for name, fit in fits.items() if fit.trend]:
        text += f" For {' and '.join(led)}, it starts from the solver on all the scans."
    if any(fit.data.measured.any() for fit in fits.values()):
        text += " The measurements add a correction, which this check of the runs leaves out."
    return text


def _sensitivities(learner: Learner) -> list[Block]:
    blocks: list[Block] = []
    samples = 2048 if len(learner.book.ledger.runs) <= _MOST_POINTS else 512
    for name in learner.predictable:
        about = f"How much of the variation of {name} each input causes (Sobol indices)."
        indices = sobol_indices(learner.surrogate(name), samples, space=learner.settings.space)
        blocks += [about, sensitivity_plot(indices)]
    return blocks
