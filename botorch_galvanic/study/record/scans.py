"""Recording, correcting and withdrawing polarization scans."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from botorch_galvanic.io import FileError, convert
from botorch_galvanic.io.files import Source
from botorch_galvanic.io.tables import name_key
from botorch_galvanic.space import Point, Value
from botorch_galvanic.study.record.conditions import Conditions, read_scan
from botorch_galvanic.study.record.entries import typed_number, typed_point
from botorch_galvanic.study.record.environments import find_environment, update_environment
from botorch_galvanic.study.record.results import outdate
from botorch_galvanic.study.record.scan_checks import check_plausible, check_together, is_twin
from botorch_galvanic.study.store.book import Book
from botorch_galvanic.study.store.couple import BRINE, SOLVER_UNITS
from botorch_galvanic.study.store.records import ROLES, Role, ScanEntry
from botorch_galvanic.study.store.settings import Settings
from botorch_galvanic.study.wording import count

EVERYWHERE = "all"


def find_metal(settings: Settings, typed: str | None) -> tuple[Role, Point]:
    """The role that a user means and, if the word is one of several metals, that choice."""
    key = name_key(typed or "")
    for role in ROLES:
        if name := settings.solver.metal_input(role):
            for choice in settings.inputs[name].choices or ():
                if name_key(choice) == key:
                    return role, {name: choice}
        if key in map(name_key, (role, role[:-1] + "ic", getattr(settings.couple, role, role))):
            return role, {}
    raise ValueError("Say which metal the scan is of: `metal='anode'` or `metal='cathode'`.")


def record_for(
    book: Book,
    sources: Sequence[Source],
    environment: int | str,
    metal: str | None,
    values: Mapping[str, Value],
    conditions: Conditions,
) -> None:
    """Record scans, and with them the environment as it really was."""
    settings = book.settings
    role, named = find_metal(settings, metal)
    if not sources:
        raise ValueError("Name the file of at least one scan.")
    if environment == EVERYWHERE:
        stated, others = _split_brine(settings, values)
        serves = named | typed_point(settings, others, settings.costly)
        if role == "cathode" or not all(isinstance(value, str) for value in serves.values()):
            raise ValueError(
                "`environment='all'` is for an anode's scan, and takes no numbers but the "
                "temperature and the chloride at which it was measured."
            )
        if (name := settings.solver.metal_input("anode")) and name not in serves:
            choices = ", ".join(settings.inputs[name].choices or ())
            raise ValueError(f"Say which anode this is, with `metal=`: {choices}.")
        record_scans(book, sources, None, role, replace(conditions, brine=stated), serves)
        return
    used = typed_point(settings, values, settings.costly)
    found = find_environment(book, environment, named | used)
    for name, choice in named.items():
        if (planned := (found.point | used)[name]) != choice:
            raise ValueError(
                f"Environment {found.id} is for {planned}, not {choice}. Check its number. If you "
                f"did measure {choice} there, add `values={{{name!r}: {choice!r}}}`."
            )
    update_environment(book, found, used, measured=role == "cathode", note="")
    record_scans(book, sources, found.id, role, conditions)


def _split_brine(settings: Settings, values: Mapping[str, Value]) -> tuple[dict[str, float], Point]:
    """The temperature in °C and the chloride in mol/L, if given, and the other values."""
    stated, others = {}, {}
    for typed, value in values.items():
        name = settings.resolve(typed, list(dict.fromkeys([*settings.costly, *BRINE])))
        if name in BRINE and (settings.solver.has_inputs(name) or name not in settings.inputs):
            unit = settings.unit(name) if name in settings.inputs else SOLVER_UNITS[name]
            stated[name] = convert(typed_number(name, value, unit), unit, SOLVER_UNITS[name])
        else:
            others[name] = value
    return stated, others


def held_scans(book: Book, environment: int | str | None, metal: str | None) -> list[ScanEntry]:
    number = None if environment == EVERYWHERE else find_environment(book, str(environment), {}).id
    role, named = find_metal(book.settings, metal or "anode")
    held = book.ledger.own_scans(number, role)
    if not (held := [scan for scan in held if number or named.items() <= scan.serves.items()]):
        raise ValueError(f"There is no scan of the {role} under `environment={environment!r}`.")
    return held


def record_scans(
    book: Book,
    sources: Sequence[Source],
    environment: int | None,
    metal: Role,
    conditions: Conditions,
    serves: Point | None = None,
) -> None:
    """Make `sources` the scans of a metal in an environment (or in all), or add to them."""
    ledger, serves = book.ledger, serves or {}
    held = [scan for scan in ledger.own_scans(environment, metal) if scan.serves == serves]
    unique = {source.content: source for source in sources}.values()
    read = [read_scan(book, source, metal, conditions) for source in unique]
    if environment is None:
        read = [(replace(e, brine={**curve.brine, **conditions.brine}), curve) for e, curve in read]
    twins = [next((old for old in held if is_twin(book, old, *new)), None) for new in read]
    fresh = [new for new, twin in zip(read, twins, strict=True) if twin is None]
    unnamed = [old for old in held if old not in twins]
    where = f"environment {environment}" if environment else "all environments"
    place = f"the {metal} in {where}" + f" with {book.settings.describe(serves)}" * bool(serves)
    if book.consent.correct and not book.consent.replicate:
        withdraw_scans(book, unnamed, "replaced", reopen=False)
    elif fresh and unnamed:
        same_file = any(old.file == entry.file for old in unnamed for entry, _ in fresh)
        if same_file or not book.consent.replicate:
            choice = "" if same_file else ", or `replicate=True` to combine them"
            raise FileError(
                fresh[0][0].source,
                f"{place} already has the scan {unnamed[0].source}"
                f"{', read with other options' * same_file}. Add `correct=True` to replace it"
                f"{choice}.",
            )
    if not fresh:
        book.say(f"The scans of {place} are already on record.")
        return
    for entry, curve in fresh:
        entry = replace(entry, id=ledger.new_id(ScanEntry), environment=environment, serves=serves)
        check_plausible(book, entry, curve)
        ledger.put(entry, "recorded")
        ledger.put_curve(entry.id, curve)
        area = f"{entry.area_cm2:g} cm², " if entry.area_cm2 else ""
        book.say(
            f"{entry.source}: scan {entry.id}, {place}; {count(len(curve.potential), 'point')}, "
            f"{area}corrosion potential {curve.corrosion_potential:.3f} V vs {entry.reference}. "
            f"{' '.join([curve.span, *curve.notes])}".strip()
        )
    check_together(book, entry, new=len(fresh))
    _mention_older_results(book, entry)


def _mention_older_results(book: Book, scan: ScanEntry) -> None:
    runs = [run for run in book.ledger.runs_with("done") if run.scans]
    served = _served(book, {scan.id})
    if older := [run for run in runs if run.environment in served]:
        renewal = " `simulate` renews its own." * any(run.is_solved for run in older)
        book.say(f"{count(len(older), 'result')} from the earlier scans stay on record.{renewal}")


def _served(book: Book, scans: set[int]) -> set[int]:
    """The environments that use any of these scans."""
    return {
        at for at in book.ledger.environments if scans.intersection(book.ledger.scan_numbers(at))
    }


def withdraw_scans(
    book: Book, scans: Sequence[ScanEntry], note: str, *, reopen: bool = True
) -> None:
    """Take scans out of use, and put the runs that rest on them back in the queue."""
    ledger, gone = book.ledger, {scan.id for scan in scans}
    served = _served(book, gone)
    for scan in scans:
        if scan.status != "done":
            raise ValueError(f"Scan {scan.id} is already withdrawn.")
        ledger.put(replace(scan, status="withdrawn", note=note or scan.note), "withdrawn")
        book.say(f"Scan {scan.id} ({scan.source}) is withdrawn.")
        last = scan.metal == "cathode" and not ledger.own_scans(scan.environment, "cathode")
        if reopen and last and scan.environment is not None:
            reopened = replace(ledger.environments[scan.environment], status="pending")
            ledger.put(reopened, "reopened")
            book.say(f"Environment {reopened.id} has to be measured again.")
    resting = [
        run
        for run in ledger.runs.values()
        if gone.intersection(run.scans) or (run.status == "pending" and run.environment in served)
    ]
    outdate(book, resting, "its scan was withdrawn")
