"""The counterparts of the paper's Tables 2 and 4, and its claims beside our results."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from benchmarks.paper.data import outside_small_box
from benchmarks.paper.experiments import GAIN, RANDOM, SD, WHOLE_POOL, Rerun, errors
from botorch_galvanic.learning import Validation

CRITERIA = (SD, GAIN)
# What the paper claims, its figures, our figures, and whether they bear it out.
Claim = tuple[str, str, str, bool]


def all_tables(reruns: Mapping[str, Rerun]) -> dict[str, pd.DataFrame]:
    """The tables by file name. Errors are mean absolute ones, in mA/m."""
    makers = {"fig2": learning_curves, "table2": table_2, "table4": table_4}
    tables = {
        name: pd.concat({pool: make(rerun) for pool, rerun in reruns.items()}, names=["Pool"])
        .reset_index("Pool")
        .reset_index(drop=True)
        for name, make in makers.items()
    }
    rows: dict[str, dict[str, str]] = {}
    for pool, rerun in reruns.items():
        for study, claims in (("Pool", pool_claims), ("Extrapolation", extrapolation_claims)):
            for claim, paper, ours, held in claims(rerun):
                row = rows.setdefault(claim, {"Study": study, "Claim": claim, "Paper": paper})
                row[pool] = f"{'Held' if held else 'Did not hold'}: {ours}"
    return tables | {"claims": pd.DataFrame(rows.values())}


def learning_curves(rerun: Rerun) -> pd.DataFrame:
    headings = {"runs": "Runs", "validation": "10-fold error", "test": "Test error"}
    return pd.concat(rerun.curves, names=["Choice"]).reset_index("Choice").rename(columns=headings)


def table_2(rerun: Rerun) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Choice": arm,
            "Runs": len(model.runs),
            "10-fold error": errors(model.validation).mean(),
            "Test error": errors(model.test).mean(),
            **{f"Test error, {name} alone": error for name, error in model.member_errors.items()},
            "Test points in 95% intervals (%)": 100 * Validation(model.test).coverage,
        }
        for arm, model in rerun.trained.items()
    )


def table_4(rerun: Rerun) -> pd.DataFrame:
    rows = []
    for arm, round_ in rerun.rounds.items():
        start = rerun.trained[round_.start]
        before, after = errors(start.extrapolation), errors(round_.extrapolation)
        rows.append(
            {
                "Choice": arm,
                "Runs before": len(start.runs),
                "Runs added": len(round_.runs),
                "Added outside": outside_small_box(round_.runs).sum(),
                "Error before": before.mean(),
                "Error after": after.mean(),
                "Change (%)": 100 * (after.mean() / before.mean() - 1),
                "Points improved (%)": 100 * (after < before).mean(),
            }
        )
    return pd.DataFrame(rows)


def runs_to_reach(curve: pd.Series, level: float) -> float:
    """Where errors, indexed by runs, first fall to `level`; infinite if they never do."""
    reached = np.flatnonzero(curve <= level)
    if not reached.size:
        return np.inf
    step = curve.iloc[max(reached[0] - 1, 0) : reached[0] + 1][::-1]
    return float(np.interp(level, step, step.index))


def pool_claims(rerun: Rerun) -> Iterator[Claim]:
    """Pairs of figures are for predictive SD and information gain, in that order."""
    curves = {name: curve.set_index("runs") for name, curve in rerun.curves.items()}
    randoms = [curve for name, curve in curves.items() if name.startswith(RANDOM)]
    random = sum(randoms) / len(randoms)
    kept = [len(rerun.trained[arm].runs) for arm in CRITERIA]

    def counts(runs: list[float], curve: pd.DataFrame) -> str:
        return ", ".join(f"{n:,.0f}" if n < np.inf else f"over {curve.index[-1]:,}" for n in runs)

    for column, name in (("validation", "10-fold"), ("test", "test")):
        printed = column == "validation"
        level = curves[WHOLE_POOL][column].iloc[0]
        needed = [runs_to_reach(curves[arm][column], level) for arm in CRITERIA]
        yield (
            f"Both criteria reach the whole pool's {name} error within their budget",
            "450, 650 runs" if printed else "Not given",
            f"{counts(needed, curves[SD])} runs",
            max(needed) < np.inf,
        )
        matching = [
            runs_to_reach(random[column], curves[arm].loc[n, column])
            for arm, n in zip(CRITERIA, kept, strict=True)
        ]
        yield (
            f"Random choice needs over twice the runs for the same {name} error",
            "Over twice" if printed else "Not given",
            f"{counts(matching, random)} runs against {counts(kept, random)}",
            all(np.greater(matching, np.multiply(2, kept))),
        )
    levels = [curves[arm].loc[kept[0], "validation"] for arm in CRITERIA]
    yield (
        "Predictive SD lowers the 10-fold error sooner than information gain",
        "450, 650 runs",
        f"{_figures(levels)} mA/m at {kept[0]} runs",
        levels[0] < levels[1],
    )
    tests = table_2(rerun).set_index("Choice").loc[list(CRITERIA)].filter(like="Test error")
    fused, members = tests.iloc[:, 0], tests.iloc[:, 1:].min(axis=1)
    yield (
        "Information gain, with its larger set, has the lower test error",
        "3.7, 3.2 mA/m",
        f"{_figures(fused)} mA/m",
        fused[GAIN] < fused[SD],
    )
    yield (
        "Fusion improves on the better of its members",
        "Not given",
        f"{_figures(fused)} against {_figures(members)} mA/m",
        bool((fused < members).all()),
    )


def extrapolation_claims(rerun: Rerun) -> Iterator[Claim]:
    table = table_4(rerun).set_index("Choice").loc[list(CRITERIA)]
    before, after, change = table["Error before"], table["Error after"], table["Change (%)"]
    growth = before / [errors(rerun.trained[arm].test).mean() for arm in CRITERIA]
    yield (
        "The error is at least twice as large on the extrapolation set",
        "About 5 times",
        f"{_figures(growth)} times",
        bool((growth >= 2).all()),
    )
    yield (
        "Most of the round's runs lie outside the small box",
        "Most of 40",
        f"{_figures(table['Added outside'])} of {table['Runs added'].max()}",
        bool((table["Added outside"] > table["Runs added"] / 2).all()),
    )
    yield (
        "One round by information gain cuts the extrapolation error by 40% or more",
        "17 to 9 mA/m",
        f"{before[GAIN]:.3g} to {after[GAIN]:.3g} mA/m",
        change[GAIN] <= -40,
    )
    yield (
        "Both criteria lower the extrapolation error, by 5% or more",
        "Both",
        f"{change[SD]:+.1f}%, {change[GAIN]:+.1f}%",
        bool((change <= -5).all()),
    )
    yield (
        "Information gain ends with the lower extrapolation error",
        "Lower",
        f"{_figures(after)} mA/m",
        after[GAIN] < after[SD],
    )
    improved = table.loc[GAIN, "Points improved (%)"]
    yield (
        "Information gain improves every extrapolated point",
        "All",
        f"{improved:.0f}%",
        improved == 100,
    )


def _figures(values: pd.Series | list[float]) -> str:
    return ", ".join(f"{value:.3g}" for value in values)
