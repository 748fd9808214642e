"""Starting a study, and moving its bounds."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import tomlkit

from botorch_galvanic.corrosion import LARGE_BOX
from botorch_galvanic.corrosion.metals import metal_named
from botorch_galvanic.io import FileError, Table, split_header, write_file
from botorch_galvanic.space import Value
from botorch_galvanic.study.record.candidates import read_candidates
from botorch_galvanic.study.record.conditions import Conditions
from botorch_galvanic.study.record.entries import typed_number
from botorch_galvanic.study.record.intake import Handed, TableOptions, record_table
from botorch_galvanic.study.record.siting import SiteWishes, place_at_site, weather_copy
from botorch_galvanic.study.record.survey import draft_from, extend_galvanic, is_galvanic
from botorch_galvanic.study.store.book import (
    LEDGER_FILE,
    SETTINGS_FILE,
    Book,
    Consent,
    checked_settings,
    settings_text,
    undoing,
)
from botorch_galvanic.study.store.couple import BRINE, SOLVER_UNITS
from botorch_galvanic.study.store.edits import check_meaning
from botorch_galvanic.study.store.ledger import open_ledger
from botorch_galvanic.study.store.settings import Settings, parse_settings
from botorch_galvanic.study.store.template import Draft, galvanic_draft


@dataclass(frozen=True)
class Wishes:
    """What the user asks of a new study.toml. The fields are the options of `Study.create`."""

    output: Sequence[str] = ()
    costly: Sequence[str] = ()
    anode: Sequence[str] = ()
    cathode: Sequence[str] = ()
    shape: str | None = None
    weather: SiteWishes | None = None

    def draft(self, data: Table | None) -> Draft:
        if data is None or is_galvanic(data, self.output):
            current, *others = [split_header(name) for name in self.output or ["current"]]
            draft = galvanic_draft(current[0], self.anode, self.cathode, self.shape or "strip")
            for name, unit in others if data is None else ():
                draft.outputs.setdefault(name, {"unit": unit, "positive": False})
            if data is not None:
                extend_galvanic(draft, data, self.costly)
        elif self.anode or self.cathode or self.shape:
            raise data.error(
                "`anode=`, `cathode=` and `shape=` are for a couple, and this table lacks its "
                f"columns: {', '.join(LARGE_BOX)} and current."
            )
        else:
            draft = draft_from(data, self.output)
        draft.mark_costly(self.costly)
        return draft


def start_study(
    folder: Path, data: Handed | None, wishes: Wishes, reading: TableOptions, consent: Consent
) -> list[str]:
    """A study.toml that is already in `folder` is kept, so settings can be copied or prepared."""
    file, left_out, unknown = folder / SETTINGS_FILE, {}, []
    of_site: list[str] = []
    if kept := file.is_file():
        for option in filter(vars(wishes).get, vars(wishes)):
            raise FileError(str(file), f"it exists, so edit it in place of giving `{option}=`.")
        text = settings_text(folder)
    else:
        draft = wishes.draft(data.table if data and not reading.columns else None)
        if wishes.weather:
            of_site = place_at_site(draft, wishes.weather, widen=data is not None)
        text, left_out = draft.text(folder.resolve().name[:200]), draft.left_out
        unknown = [name for name in draft.anodes or [draft.anode] if not metal_named(name)]
    weather = weather_copy(folder, wishes.weather) if wishes.weather else None
    settings = checked_settings(text, folder) if kept else parse_settings(text, str(file))
    read_candidates(folder, settings)

    def begin(path: Path, *, rehearsal: bool) -> list[str]:
        with ExitStack() as outer, open_ledger(path, write=True) as ledger:
            if not ledger.is_new:
                raise FileError(
                    str(folder), "there is a study here already. Choose another folder."
                )
            book = Book(folder, settings, ledger, consent)
            check_meaning(settings, ledger, str(file))
            book.say(f"{'Kept' if kept else 'Wrote'} {file}. Check it, then run `next`.")
            book.say(_overview(settings))
            book.messages.extend(of_site)
            for name in unknown:
                book.say(
                    f"The name {name!r} does not say which metal it is. Unless it is aluminium, "
                    "enter its density and equivalent_weight, which turn its current into a rate."
                )
            for column, reason in left_out.items():
                book.say(f"The column {column!r} is left out: {reason}.")
            if data is not None:
                record_table(book, data, replace(reading, explained=left_out), Conditions())
            if not (rehearsal or kept):
                if weather:
                    write_file(*weather)
                outer.enter_context(undoing(file))
                write_file(file, text)
            return book.messages

    # Bad data must leave no folder behind.
    if data is not None:
        begin(Path(":memory:"), rehearsal=True)
    folder.mkdir(parents=True, exist_ok=True)
    return begin(folder / LEDGER_FILE, rehearsal=False)


def _overview(settings: Settings) -> str:
    inputs = [settings.label(n) + ", costly" * (n in settings.costly) for n in settings.inputs]
    outputs = list(map(settings.label, settings.outputs))
    return f"Inputs: {'; '.join(inputs)}. Output{'s' * (len(outputs) > 1)}: {'; '.join(outputs)}."


def expand_bounds(book: Book, bounds: Mapping[str, tuple[Value | None, Value | None]]) -> None:
    settings, file = book.settings, book.folder / SETTINGS_FILE
    document = tomlkit.parse(settings_text(book.folder))
    numeric = [name for name, spec in settings.inputs.items() if spec.bounds]
    fixed = [n for n in SOLVER_UNITS if n not in settings.inputs and settings.solver.knows(n)]
    for typed, ends in bounds.items():
        name = settings.resolve(typed, [*numeric, *fixed])
        if name in fixed:
            value, unit = getattr(settings.couple, name), SOLVER_UNITS[name]
            limits = (value, value)
            document["inputs"][name] = {"unit": unit, "costly": name in BRINE}
            document["couple"].pop(name, None)
            book.say(f"{name} is now an input. All that is on record has {value:g} {unit}.")
        else:
            limits, unit = settings.inputs[name].limits, settings.unit(name)
        low, high = (
            old if new in (None, "") else typed_number(name, new, unit)
            for old, new in zip(limits, ends, strict=True)
        )
        document["inputs"][name]["bounds"] = [float(f"{end:.12g}") for end in (low, high)]
        book.ledger.log("expanded", name, None, {"bounds": limits}, {"bounds": (low, high)})
        if name in fixed and 0 < 10 * min(low, value) <= high and name != "temperature":
            document["inputs"][name]["scale"] = "log"
        book.say(f"{name} now runs from {low:g} to {f'{high:.7g} {unit}'.strip()}.")
    text = document.as_string()
    expanded = parse_settings(text, str(file))
    read_candidates(book.folder, expanded)
    check_meaning(expanded, book.ledger, str(file))
    write_file(file, text)
    book.say("All results are kept. The next round keeps to the new bounds.")
