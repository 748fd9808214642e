"""A new study's `[service]`, and bounds that cover its weather."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from botorch_galvanic.corrosion.electrolyte.wetness import outwards
from botorch_galvanic.io.files import FileError, Source
from botorch_galvanic.io.tables import name_key
from botorch_galvanic.space import Value
from botorch_galvanic.study.record.entries import typed_number, typed_point
from botorch_galvanic.study.store.sections import ServiceSection
from botorch_galvanic.study.store.settings import parse_settings
from botorch_galvanic.study.store.site import read_site
from botorch_galvanic.study.store.template import Draft

# A chamber may hold one temperature or one brine, but an input needs a range.
_LEAST_KELVIN, _LEAST_RATIO = 10.0, 2.0


@dataclass(frozen=True)
class SiteWishes:
    """The fields are the options of `Study.create`."""

    weather: Path
    values: Mapping[str, Value] = field(default_factory=dict)
    cycles: int | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    decimal: str | None = None


def place_at_site(draft: Draft, wishes: SiteWishes, *, widen: bool) -> list[str]:
    """Give `draft` its `[service]` and the site's bounds, or with `widen` bounds that hold both."""
    if not draft.is_galvanic:
        raise ValueError("`weather=` is for a couple, and the data are not those of one.")
    typed = {name_key(name): (name, value) for name, value in wishes.values.items()}
    _, load = typed.pop("saltload", (None, None))
    _, salt = typed.pop("salt", (None, "sea salt"))
    settings = parse_settings(draft.text(""), "study.toml")
    own = [
        name for name in draft.inputs if name not in ("temperature", "chloride", "film_thickness")
    ]
    for name, _ in typed.values():
        settings.resolve(name, ["salt load", "salt", *own])
    values = typed_point(settings, dict(typed.values()), own)
    service = ServiceSection.model_construct(
        weather=wishes.weather.name,
        salt_load=None if load is None else typed_number("salt load", load, "g/m2"),
        salt=str(salt),
        cycles=wishes.cycles,
        columns=dict(wishes.columns),
        sheet=wishes.sheet,
        decimal=wishes.decimal,
        values=values,
    )
    site = read_site(wishes.weather, service)
    if not (ends := site.wet.bounds()):
        raise FileError(str(wishes.weather), f"{site.wet.salt.name} is never wet in this weather.")
    for name, (low, high) in ends.items():
        old = draft.inputs[name]["bounds"]
        low, high = (min(low, old[0]), max(high, old[1])) if widen else _ranged(name, low, high)
        draft.inputs[name]["bounds"] = [low, high]
    for name, value in values.items():
        if old := draft.inputs[name].get("bounds"):
            draft.inputs[name]["bounds"] = [min(value, old[0]), max(value, old[1])]
    written = service.model_dump() | {"salt": site.wet.salt.name}
    draft.service = {key: value for key, value in written.items() if value}
    spans = []
    for name in ends:
        low, high = draft.inputs[name]["bounds"]
        spans.append(f"{name} {low:g} to {settings.show(name, high)}")
    return [*site.notes, f"The bounds cover the site's wet hours: {', '.join(spans)}."]


def _ranged(name: str, low: float, high: float) -> tuple[float, float]:
    """The ends move away from where the brine would freeze or be saturated."""
    if name == "temperature":
        low = min(low, max(high - _LEAST_KELVIN, 0.0))
        return low, max(high, low + _LEAST_KELVIN)
    return min(low, outwards(high / _LEAST_RATIO, high)[0]), high


def weather_copy(folder: Path, wishes: SiteWishes) -> tuple[Path, bytes]:
    """The study keeps its weather, so that it can be moved and backed up."""
    copy, content = folder / wishes.weather.name, Source.read(wishes.weather).content
    if copy.exists() and copy.read_bytes() != content:
        raise FileError(str(copy), "another file of this name is in the way. Move it.")
    return copy, content
