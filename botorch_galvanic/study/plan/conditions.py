"""The conditions that matter to a study: a table that it names, or else the hours of its site."""

from pathlib import Path

import pandas as pd

from botorch_galvanic.corrosion.electrolyte.wetness import outwards
from botorch_galvanic.io import load_table
from botorch_galvanic.study.record.entries import read_filled
from botorch_galvanic.study.store.book import Book
from botorch_galvanic.study.store.settings import Settings
from botorch_galvanic.study.store.site import service_site

WEIGHT = "weight"


def conditions_that_matter(book: Book) -> pd.DataFrame | None:
    """Some of the inputs and perhaps a weight, as a campaign's `where` takes them."""
    folder, settings = book.folder, book.settings
    if settings.goal.where is not None:
        return _listed(folder / settings.goal.where, settings)
    if settings.service is None:
        return None
    wet, solver = service_site(folder, settings.service).wet, settings.solver
    hours = wet.conditions()
    columns = {name: hours[name] for name in hours if name != WEIGHT and solver.has_inputs(name)}
    rows = pd.DataFrame(solver.as_inputs(columns), index=hours.index)
    rows = rows.assign(**settings.service.values)
    # No run can lie past the bounds, and those at their edge teach most of what does.
    wider = []
    for name in rows:
        if (ends := settings.inputs[name].bounds) and not rows[name].between(*ends).all():
            low, high = outwards(rows[name].min(), rows[name].max())
            wider.append(f"{name}={min(low, ends[0]):g}:{max(high, ends[1]):g}")
            rows[name] = rows[name].clip(*ends)
    if wider:
        book.say(f"The site lies partly past the bounds. To cover it, `expand` {' '.join(wider)}.")
    return None if rows.empty else rows.assign(**{WEIGHT: hours[WEIGHT]})


def _listed(file: Path, settings: Settings) -> pd.DataFrame:
    table = load_table(file).announced()
    found = {name: column for name in settings.inputs if (column := table.find(name))}
    weight = table.find(WEIGHT) if WEIGHT not in settings.inputs else None
    if unknown := [column for column in table.frame if column not in (*found.values(), weight)]:
        known = ", ".join([*settings.inputs, WEIGHT])
        raise table.error(f"its columns must be among: {known}.", column=unknown[0])
    if table.frame.empty or not found:
        raise table.error("it lists no conditions.")
    rows = {name: read_filled(table, column, name, settings) for name, column in found.items()}
    return pd.DataFrame(rows | ({WEIGHT: table.numbers(weight)} if weight else {}))
