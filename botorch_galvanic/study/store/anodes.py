"""The metal that an anode's name stands for, which sets its density and equivalent weight."""

import re

# Besides its own name: its symbol, and the usual designations of its alloys and coatings.
_SPELLINGS = {
    "aluminium": r"alumin\w+|al\d*|a[aw] ?\d{4}|[2567]\d{3}[- ][tho]\d*",
    "cadmium": r"cadmium|cd",
    "copper": r"copper|cu",
    "magnesium": r"magnesium|mg|(a[zem]|we|z[ek])\d\d[a-e]?",
    "steel": r"steel|iron|fe|aisi ?\d+",
    "zinc": r"zinc|zn|znni|galvani[sz]ed",
}


def metal_named(name: str) -> str | None:
    """A key of `METALS`. The first that is named counts, as in "zinc-plated steel"."""
    pattern = "|".join(rf"\b(?P<{metal}>{words})\b" for metal, words in _SPELLINGS.items())
    found = re.search(pattern, name.lower().replace("_", " "))
    return found.lastgroup if found else None
