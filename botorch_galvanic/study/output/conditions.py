"""The conditions that a user asks about, from a table or typed, as the study's inputs."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from botorch_galvanic.corrosion.electrolyte.salts import SEA_SALT, Salt, salt_named
from botorch_galvanic.corrosion.electrolyte.wetness import CONDITIONS
from botorch_galvanic.io import Table
from botorch_galvanic.io.quantities import spans
from botorch_galvanic.io.tables import name_key
from botorch_galvanic.io.weather import HUMIDITY_NAMES
from botorch_galvanic.space import Point, Value
from botorch_galvanic.study.output.axes import choice_inputs, numeric_inputs
from botorch_galvanic.study.output.mixture import Mixture
from botorch_galvanic.study.record import entries
from botorch_galvanic.study.record.intake import TableLike
from botorch_galvanic.study.store.book import Book
from botorch_galvanic.study.store.couple import SOLVER_UNITS
from botorch_galvanic.study.store.sections import ServiceSection
from botorch_galvanic.study.store.settings import Settings
from botorch_galvanic.study.store.site import Site, read_site

FILM = ("chloride", "film_thickness")
SALT_NAMES: tuple[str, ...] = ("salt load", "salt loading", "salt", "load density")
MOST_COMPARED = 100


def read_conditions(
    table: Table, settings: Settings, columns: Mapping[str, str] | None, level: float
) -> tuple[Mixture, pd.DataFrame]:
    """A case for each row, and the table with any derived inputs added.

    Where the table has no column for a choice, each of its rows is repeated for every choice.
    """
    if table.frame.empty:
        raise table.error("it has no rows.")
    table = table.told((columns or {}).values())
    found = entries.find_columns(table, settings, columns)
    humidity, shown = table.find(*HUMIDITY_NAMES), table.frame
    mixture = Mixture.of_rows(shown[[]])
    if humidity and settings.solver.has_inputs(*FILM) and not found.keys() & FILM:
        mixture = _damp_rows(table, settings, humidity, level)
        film = {settings.label(name): mixture.parts[name].to_numpy() for name in FILM}
        derived = film | {"wetted share": mixture.weight}
        shown = shown.assign(**{name: each[: len(shown)] for name, each in derived.items()})
    open_choices = []
    for name, spec in settings.inputs.items():
        if spec.choices and name not in found:
            open_choices.append(name)
        elif name not in mixture.parts:
            values = entries.read_filled(
                table, found.get(name) or table.require(name), name, settings
            )
            mixture.parts[name] = np.asarray(values)[mixture.case]
    choices = _combinations(settings, open_choices)
    return mixture.at(choices), shown.merge(choices, how="cross") if open_choices else shown


def spans_read(settings: Settings, cases: Mixture) -> str:
    """The range of each input as it was understood, in which a wrong unit shows at once."""
    rows = cases.parts[cases.variant == 0]
    return spans({name: (rows[name], settings.unit(name)) for name in numeric_inputs(settings)})


def _damp_rows(table: Table, settings: Settings, column: str, level: float) -> Mixture:
    humidity, service = table.numbers(column, "%", name="humidity"), settings.service
    table.require_possible(column, "humidity", humidity, "%")
    if 0 < humidity.max() <= 1:
        problem = "no air is that dry. If these are fractions, head it 'humidity (fraction)'."
        raise table.error(problem, column=column)
    salt, names = salt_named(service.salt) if service else SEA_SALT, SALT_NAMES
    if (named := table.find("salt")) and table.unit(named) is None:
        if len(kinds := table.frame[named].unique()) > 1:
            raise table.error("a table can have one salt only.", column=named)
        with table.blaming(column=named):
            salt, names = salt_named(kinds[0]), SALT_NAMES[:2]
    load = np.full(len(humidity), service.salt_load if service else None, dtype=float)
    if table.find(*names) or np.isnan(load).any():
        load = table.numbers(load_column := table.require(*names), "g/m2", name="salt load")
        for bare in np.flatnonzero(load <= 0):
            raise table.error("the salt load must be above 0.", bare, load_column)
    with table.blaming(column=column):
        return _damp(settings, humidity, load, salt, level)


def _damp(
    settings: Settings, humidity: np.ndarray, load: np.ndarray, salt: Salt, level: float
) -> Mixture:
    def under(salt: Salt) -> Mixture:
        *film, share = salt.film(humidity, load)
        inputs = settings.solver.as_inputs(dict(zip(FILM, film, strict=True)))
        return Mixture.of_rows(pd.DataFrame(inputs), share)

    return Mixture.of_salt(salt, level, under)


@dataclass(frozen=True)
class Situation:
    """What a joint is asked about: a site's weather, or one lasting condition.

    Attributes:
        mixture: One case, whose weights are shares of the time.
        point: The other inputs that have one value.
        choices: A row for each combination of the choices that are left open.
        site: The weather, if there is one.
        about: The weather or the humidity, and the salt, as a phrase; or "".
    """

    mixture: Mixture
    point: Point
    choices: pd.DataFrame
    site: Site | None = None
    about: str = ""


class Typed:
    """The values that a user has typed. `[service]` gives those of the salt that are missing."""

    def __init__(self, settings: Settings, values: Mapping[str, Value] | None) -> None:
        self.settings, self.values = settings, dict(values or {})
        service = settings.service or ServiceSection(weather="")
        named = [key for key, value in self.values.items() if str(value).strip()[:1].isalpha()]
        key = self._key(["salt"], named)
        self.salt = salt_named(str(self.values.pop(key)) if key else service.salt)
        self.own_load = self._take(SALT_NAMES, "g/m2")
        if self.own_load is not None and self.own_load <= 0:
            raise ValueError(f"The salt load must be above 0 g/m², not {self.own_load:g}.")
        self.load, self.has_salt = self.own_load or service.salt_load, bool(key or self.own_load)

    @property
    def sets_conditions(self) -> bool:
        """Whether any of what a weather series would set is among the values."""
        keys = set(map(name_key, (*CONDITIONS, *HUMIDITY_NAMES)))
        return any(name_key(typed) in keys for typed in self.values)

    def lasting(self, level: float, sized: Collection[str] = ()) -> Situation:
        """One condition, in which the humidity and the salt load may give the film."""
        settings, mixture, about = self.settings, Mixture.of_rows(pd.DataFrame(index=[0])), ""
        can_be_damp = settings.solver.has_inputs(*FILM) and not set(sized) & set(FILM)
        humidity = self._take(HUMIDITY_NAMES, "%") if can_be_damp else None
        if humidity is not None and self.load:
            if 0 < humidity <= 1:
                raise ValueError(f"The humidity is in per cent, and no air has {humidity:g} %.")
            mixture = _damp(settings, np.array([humidity]), np.array([self.load]), self.salt, level)
            about = f"{humidity:g}% humidity with {self.load:g} g/m² of {self.salt.name}"
        elif humidity is not None or self.has_salt:
            raise ValueError(
                "Set the humidity and the salt load together, in place of the chloride and the "
                "film thickness. Or name a weather file with `weather=`."
            )
        return Situation(mixture, *self._others([*sized, *mixture.parts]), about=about)

    def weathered(
        self,
        book: Book,
        weather: TableLike | None,
        level: float,
        sized: Collection[str] = (),
        **reading: object,
    ) -> Situation:
        """The `weather` or else the study's own, with the options of `ServiceSection`."""
        settings = self.settings
        for name in CONDITIONS:
            may_be_fixed = name == "temperature" and name not in settings.inputs
            if not (settings.solver.has_inputs(name) or may_be_fixed):
                raise ValueError(
                    f"The weather sets the {name}, so the study needs it as an input, in a unit "
                    f"such as {SOLVER_UNITS[name]}."
                )
            if name in sized:
                raise ValueError(f"The weather sets the {name}, so it cannot be sized.")
        service = ServiceSection(weather="")
        if weather is None:
            if settings.service is None:
                raise ValueError("Name a weather file, or add [service] to study.toml.")
            service, weather = settings.service, book.folder / settings.service.weather
        changes = {key: value for key, value in reading.items() if value not in (None, {})}
        changes |= {"salt": self.salt.name, "salt_load": self.load}
        series = weather if isinstance(weather, pd.DataFrame) else Path(weather)
        site = read_site(series, service.model_copy(update=changes))

        def under(salt: Salt) -> Mixture:
            rows = site.wet.conditions(salt, _covered(book) if salt is site.wet.salt else ())
            inputs = settings.solver.as_inputs({name: rows[name].to_numpy() for name in CONDITIONS})
            shares = rows["weight"].to_numpy() / site.wet.hours
            return Mixture.of_rows(pd.DataFrame(inputs), shares).summed()

        mixture = Mixture.of_salt(self.salt, level, under)
        return Situation(mixture, *self._others([*sized, *CONDITIONS]), site, _about(site))

    def _others(self, supplied: Collection[str]) -> tuple[Point, pd.DataFrame]:
        settings = self.settings
        wanted = [name for name in settings.inputs if name not in supplied]
        for typed in self.values:
            if name_key(typed) not in map(name_key, wanted):
                raise ValueError(
                    f"{typed!r} cannot be set here. This needs the study's inputs "
                    f"{', '.join(wanted) or '(none)'}; its fixed values are in study.toml."
                )
        own = settings.service.values if settings.service else {}
        point = entries.typed_point(settings, {k: v for k, v in own.items() if k in wanted}, wanted)
        point |= entries.typed_point(settings, self.values, wanted)
        missing = [name for name in wanted if name not in point]
        for name in missing:
            if not (spec := settings.inputs[name]).choices:
                kind = spec.unit or "a number"
                raise ValueError(f"Give the {name} ({kind}): `values={{{name!r}: VALUE}}`.")
        if len(choices := _combinations(settings, missing)) > MOST_COMPARED:
            raise ValueError(
                f"At most {MOST_COMPARED} combinations of choices are compared, and there are "
                f"{len(choices):,}. Fix one: `values={{{missing[0]!r}: VALUE}}`."
            )
        return point, choices

    def _key(self, names: Collection[str], among: Collection[str]) -> str | None:
        """The typed name that is one of `names`, unless an input has that name."""
        keys = set(map(name_key, names)) - set(map(name_key, self.settings.inputs))
        return next((typed for typed in among if name_key(typed) in keys), None)

    def _take(self, names: Collection[str], unit: str) -> float | None:
        key = self._key(names, self.values)
        return entries.typed_number(key, self.values.pop(key), unit) if key else None


def _covered(book: Book) -> list[tuple[str, float, float]]:
    """The weather's conditions that the runs span, in all and for each choice, such as a metal."""
    settings, ledger = book.settings, book.ledger
    done = [*ledger.runs_with("done"), *ledger.measurements_with("done")]
    runs = settings.space.table(
        [run.point for run in done if settings.solver.current in run.results]
    )
    numbers = settings.solver.arguments(runs).filter(CONDITIONS)
    groups = [
        numbers,
        *(own for name in choice_inputs(settings) for _, own in numbers.groupby(runs[name])),
    ]
    return sorted({(name, own[name].min(), own[name].max()) for own in groups for name in numbers})


def _combinations(settings: Settings, names: list[str]) -> pd.DataFrame:
    rows = list(product(*(settings.inputs[name].choices or () for name in names)))
    return pd.DataFrame(rows, columns=names, index=range(len(rows)))


def _about(site: Site) -> str:
    wet, name = site.wet, site.file.name if site.file else "the table"
    series = f"{site.cycles:,g} cycles of {name}" if site.cycles else f"the weather of {name}"
    loads = wet.states.dropna(subset="humidity")["salt_load"]
    if loads.empty:
        return series
    ends = " to ".join(dict.fromkeys(f"{load:.3g}" for load in (loads.min(), loads.max())))
    return f"{series} with {ends} g/m² of {wet.salt.name}"
