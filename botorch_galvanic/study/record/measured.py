"""Recording measurements of real couples: each becomes a current at a point of the inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from botorch_galvanic.campaign.records import Result
from botorch_galvanic.corrosion.electrolyte.salts import SEA_SALT, salt_named
from botorch_galvanic.io import Table
from botorch_galvanic.io.files import Source
from botorch_galvanic.io.tables import name_key
from botorch_galvanic.space import Point, Value
from botorch_galvanic.study.record import entries
from botorch_galvanic.study.record.entries import MEASUREMENT, ResultRow
from botorch_galvanic.study.record.results import record_results
from botorch_galvanic.study.record.specimens import AIR, COLUMNS, CONTROL, LOSS, Specimens
from botorch_galvanic.study.record.telling import tell_columns, tell_spans
from botorch_galvanic.study.store.book import Book
from botorch_galvanic.study.store.couple import FILM, SOLVER_UNITS
from botorch_galvanic.study.store.records import MeasurementEntry
from botorch_galvanic.study.store.settings import Settings

_CURRENT_NAMES = ("galvanic current", "couple current", "measured current", "ZRA current", "I")


def record_measurements(
    book: Book,
    table: Table,
    source: Source | None,
    columns: Mapping[str, str],
    values: Mapping[str, Value],
    *,
    absolute: bool,
    numbered: bool,
    note: str,
) -> None:
    """`values` hold for every row, and may be whatever a column can be."""
    settings, current = book.settings, book.settings.solver.current
    table, own, further = _find_columns(table, settings, columns, values)
    of_current = {name: own[name] for name in (current, f"{current} error") if name in own}
    specimens = Specimens.read(table, settings, further | of_current)
    _refuse_other_joints(table, settings, further)

    # The rest is a table of results like any other. The junction rate follows from the current.
    apart = [own.pop(settings.solver.rate, None)] if current else []
    if current in specimens.columns:
        apart += [own.pop(current), own.pop(f"{current} error", None)]
    rest = table.frame.drop(columns=[*further.values(), *filter(None, apart)])
    is_derived = specimens.columns.keys() & {current, LOSS} or MEASUREMENT in rest
    blank = (
        {settings.label(current): np.nan} if current and is_derived and current not in own else {}
    )
    plain = replace(table, frame=rest.assign(**blank))
    found = entries.read_entries(plain, settings, own, numbered=numbered, kind=MeasurementEntry)
    found = replace(
        found, table=table, columns={k: v for k, v in found.columns.items() if v not in blank}
    )
    rows = [replace(row, note=row.note or note) for row in found.rows]
    if current:
        rows = [_in_study_terms(book, specimens, row, absolute=absolute) for row in rows]
    used = specimens.used()
    known = [header for name, header in further.items() if name in used or name not in COLUMNS]
    tell_columns(book, found, source, named=bool(columns), known=[*known, *filter(None, apart[1:])])
    if record_results(book, replace(found, rows=rows), source):
        tell_spans(book, replace(found, rows=rows), used)
    if LOSS in used and CONTROL not in used:
        book.say(
            f"All of each mass loss is put down to the couple. A column {CONTROL!r} takes off what "
            "an uncoupled specimen lost."
        )


def _find_columns(
    table: Table, settings: Settings, columns: Mapping[str, str], values: Mapping[str, Value]
) -> tuple[Table, dict[str, str], dict[str, str]]:
    """The table with `values` as columns, its headers for the study's names, and the others."""
    current = settings.solver.current
    own = [*settings.inputs, *settings.outputs, *entries.error_names(settings).values()]
    aliases: dict[str, Sequence[str]] = dict.fromkeys(("salt", "shape", *SOLVER_UNITS), ())
    aliases |= {name: others for name, (others, _) in COLUMNS.items()}
    aliases |= {f"{name} error": entries.error_aliases(name) for name in (LOSS, CONTROL)}
    further = [name for name in aliases if current and name_key(name) not in map(name_key, own)]
    named = {settings.resolve(name, [*own, *further]): to for name, to in columns.items()}
    table = table.told(named.values())
    for typed, value in values.items():
        name = settings.resolve(typed, [*own, *further])
        header = table.find(name, *aliases.get(name, ()))
        if name in named or (header and table.frame[header].notna().any()):
            raise table.error(f"it has a column for {name}, so leave out `values=`.")
        frame = table.frame.drop(columns=header or [])
        table = replace(table, frame=frame.assign(**{name: value}))
    found = entries.find_columns(table, settings, {k: v for k, v in named.items() if k in own})
    if current and current not in found and (header := table.find(*_CURRENT_NAMES)):
        found[current] = header
    others = {
        name: table.require(named[name]) if name in named else table.find(name, *aliases[name])
        for name in further
    }
    return table, found, {k: v for k, v in others.items() if v and v not in found.values()}


def _refuse_other_joints(table: Table, settings: Settings, headers: Mapping[str, str]) -> None:
    """A measurement of another joint than the study's would be blamed on the simulation."""
    for name, header in headers.items():
        if (
            name not in (*SOLVER_UNITS, "shape")
            or (own := getattr(settings.couple, name, None)) is None
        ):
            continue
        if name == "shape":
            differs = [text.lower() not in ("", own) for text in entries.read_texts(table, header)]
        else:
            values = table.numbers(header, SOLVER_UNITS[name], name=name, blanks=True)
            slack = 2.0 if name == "temperature" else 0.05 * own
            differs, own = list(np.abs(values - own) > slack), f"{own:g} {SOLVER_UNITS[name]}"
        if any(differs):
            how = "in study.toml" if name == "shape" else f"with `expand`, as in {name}=LOW:HIGH"
            problem = f"the study fixes {name} at {own}. To vary it, make it an input {how}."
            raise table.error(problem, differs.index(True), header)


def _in_study_terms(
    book: Book, specimens: Specimens, row: ResultRow, *, absolute: bool
) -> ResultRow:
    settings, current, at = book.settings, book.settings.solver.current, row.position
    planned = book.ledger.measurements.get(row.run or 0)
    film, share = _film(book, specimens, row, planned.stated if planned else {})
    point = (planned.point if planned else {}) | row.point | film
    result, weight = row.results.get(current), None
    is_whole, is_weighed = specimens.has(current, at), specimens.has(LOSS, at)
    if row.failed or not (result or is_whole or is_weighed):
        return row
    if missing := [name for name in settings.inputs if name not in point]:
        or_air = " The humidity and the salt load can give it." * (missing[0] in FILM)
        raise specimens.table.error(f"the {missing[0]} of this couple is missing.{or_air}", at)
    if is_weighed and (result or is_whole):
        raise specimens.table.error("give its current and its mass loss in a row each.", at)
    if not result:
        if not settings.solver.knows_anode_area:
            raise specimens.table.error(
                "this needs the anode's size under [couple] in study.toml.", at
            )
        result, weight = specimens.current(settings, at, point)
    value = abs(result.value) if absolute else result.value
    result = Result(value / share, result.sd and result.sd / share)
    further = {"stated": specimens.stated.get(at, {}), "equivalent_weight": weight}
    results = row.results | {current: result}
    return replace(row, point=row.point | film, results=results, further=further)


def _film(
    book: Book, specimens: Specimens, row: ResultRow, before: Mapping[str, Value]
) -> tuple[Point, float]:
    """The film that a row's air makes, and the share of that film's current that the joint passes.

    The film that the study's own sheet asks for yields to the air that was really used. A
    correction that states neither keeps the air that was stated `before`.
    """
    settings, at = book.settings, row.position
    if "salt" in before and not (row.point.keys() & set(FILM) or specimens.has("humidity", at)):
        air = {header: before[header] for header in ("humidity (%)", "salt load (g/m2)", "salt")}
        specimens.stated[at], (humidity, load, name) = air, air.values()
        return {}, float(salt_named(str(name)).film(float(humidity), float(load)).share)
    is_stated = row.point.keys() >= set(FILM) and not (row.run and specimens.has("salt load", at))
    if is_stated or not specimens.has("humidity", at):
        return {}, 1.0
    if not settings.solver.has_inputs(*FILM):
        if not specimens.has("salt load", at):
            return {}, 1.0
        problem = "humidity and salt set the chloride and the film, so both must be inputs."
        raise specimens.table.error(f"{problem} `expand` makes them so.", at)
    if not row.run and row.point.keys() & set(FILM):
        problem = "give the chloride and the film, or the humidity and the salt load, but no mix."
        raise specimens.table.error(problem, at)
    humidity, load = (specimens.take(name, at, "a humidity") for name in AIR)
    with specimens.table.blaming(at):
        usual = settings.service.salt if settings.service else SEA_SALT.name
        salt = salt_named(specimens.salts[at] or usual)
        film = salt.film(humidity, load)
        if not film.share:
            raise ValueError(
                f"{salt.name} is dry at {humidity:g}% humidity, so there is no couple."
            )
    specimens.stated[at]["salt"] = salt.name
    if not specimens.salts[at]:
        book.say(f"The salt is taken to be {salt.name}. A column 'salt' can name another.")
    numbers = dict(zip(FILM, (float(film.chloride), float(film.thickness)), strict=True))
    return settings.solver.as_inputs(numbers), float(film.share)
