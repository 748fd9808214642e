"""Where the table lies in the first rows of a file: titles, then names, perhaps units, and data."""

import re
from collections import Counter
from dataclasses import dataclass

from botorch_galvanic.io.headers import split_header
from botorch_galvanic.io.numbers import is_missing, is_number
from botorch_galvanic.io.units import is_unit

Rows = dict[int, list[str]]  # The rows that hold anything, by their number in the file.

# A cell such as "25 °C", "<0.1" or "failed" stands for a value, so it is no name.
VALUE_LIKE = re.compile(r"[-+−–－(<>~]?\s*[.,]?\d|fail", re.IGNORECASE)
_SAMPLE_ROWS = 20


@dataclass(frozen=True)
class Layout:
    """`header` is the row of `names`, or 0. `units` are from the row between it and `start`."""

    names: list[str]
    header: int
    start: int
    numeric: list[int]
    sample: list[list[str]]
    units: list[str]


def is_comment(row: list[str], spaced: bool = False) -> bool:
    """A row such as "# repeated on Monday", but not one that starts with the label "#3"."""
    return row[0].startswith(("#", "%")) and (spaced or row[0][1:2] == " " or not any(row[1:]))


def without_apostrophe(text: str) -> str:
    """`text` less the apostrophe that keeps a spreadsheet from running it as a formula."""
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text


def find_layout(rows: Rows, spaced: bool = False) -> Layout:
    """`spaced` says that spaces separate the cells, so that a row of names is still one cell."""
    plain = [row for row in rows.values() if not is_comment(row)] or [rows[max(rows)]]
    spread = plain[:: -1 - len(plain) // _SAMPLE_ROWS]
    sample = [row for row in spread if any(map(_is_value, row))] or spread
    length = Counter(map(len, sample)).most_common(1)[0][0]
    sample = [row for row in sample if len(row) == length]
    columns = list(zip(*sample, strict=True))
    counts = [sum(map(_is_value, cells)) for cells in columns]
    numeric = [at for at, count in enumerate(counts) if count and 2 * count >= max(counts)]
    width = sum(map(any, columns))

    def is_data(row: list[str]) -> bool:
        cells = [row[at] for at in numeric if at < len(row) and not is_missing(row[at])]
        enough = len(cells) >= min(2, len(numeric)) or len(row) == length
        return bool(cells) and enough and all(map(_is_value, cells)) and not is_comment(row)

    beneath = {_shape(cell) for row in filter(is_data, sample) for cell in row}

    def names_in(number: int) -> list[str]:
        row = rows.get(number, [""])
        names = _split_names(row[0], length) if spaced and len(row) == 1 else row
        # Outside COMSOL's block of comments, "% NaCl" is a unit and a name.
        marks = "[#%]" if rows.get(number - 1, [""])[0].startswith("%") else "#"
        names = [re.sub(rf"^{marks}+(\s+|(?=[A-Za-z]))", "", names[0]), *names[1:]]
        return [without_apostrophe(" ".join(name.split())) for name in names]

    def merit(number: int) -> int:
        """Names differ from each other and from the cells beneath them, and may state units."""
        names = names_in(number)
        words = {name for name in names if name and not VALUE_LIKE.match(name)}
        return sum(1 + bool(split_header(w)[1]) for w in words if _shape(w) not in beneath)

    def are_units(number: int) -> bool:
        cells, names = names_in(number), names_in(number - 1)
        units = [c for at, c in enumerate(cells) if at in numeric and not _is_blank(c)]
        stated = {split_header(name)[1] for name in names}
        known = sum(is_unit(u) or u in stated or u[0] + u[-1] in ("()", "[]") for u in units)
        fit = all(name or not cell for name, cell in zip(names, cells, strict=False))
        are_dashes = "-" in cells and all(map(is_missing, cells))
        return are_dashes or (2 * known > len(units) and fit and not any(map(is_number, cells)))

    first = next((n for n, row in rows.items() if numeric and is_data(row)), max(rows) + 1)
    above = [number for number in rows if number < first][: None if numeric else 10]
    full = [n for n in above if sum(map(bool, names_in(n))) >= max(min(2, width), width / 2)]
    full = [n for n in full if merit(n) and not (n - 1 in full and are_units(n))]
    # A comment names the columns only if it is the last, and no plain row does.
    full = [n for n in full if not is_comment(rows[n])] or full[-1:]
    if not full:
        return Layout([], 0, first if numeric else min(rows), numeric, sample, [])
    # Lines such as "Operator, Ana" fill a narrow table. Above a wider one, a gap sets them apart.
    gap = max((n for n in range(min(rows), full[-1]) if n not in rows and numeric), default=0)
    full = [n for n in full if n > gap] or full
    header = max(full[::-1] if numeric and (width <= 2 or spaced) else full, key=merit)
    units = names_in(header + 1) if are_units(header + 1) else []
    units = ["" if _is_blank(unit) else unit.strip("()[]") for unit in units]
    return Layout(names_in(header), header, header + 1 + bool(units), numeric, sample, units)


def _is_value(cell: str) -> bool:
    return is_number(cell.removesuffix("%"))


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


def _is_blank(unit: str) -> bool:
    return is_missing(unit) or unit == "#"


def _split_names(line: str, width: int) -> list[str]:
    """`width` names from a line in which spaces both separate the names and occur inside them."""
    line = line.lstrip("%# ")
    padded = re.split(r"\s{2,}", line)
    after_units = re.split(r"\s{2,}|(?<=[)\]])\s+", line)
    # COMSOL's columns are 25 wide, and it puts a single space after a name that fills one.
    overlong = r"(.{22,}?)\s(?![(\[])"
    attempts = (
        padded,
        after_units,
        [name for part in after_units for name in re.split(overlong, part) if name],
        re.split(r"\s+(?![(\[\s])(?![^(\[]*[)\]])", line),
        [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|(\S+)', line)],
    )
    return [name.strip('"') for name in next((a for a in attempts if len(a) == width), padded)]
