"""Where the table lies in the first rows of a file: titles, then names, perhaps units, and data."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import takewhile, zip_longest

from botorch_galvanic.io.headers import split_header, word_set
from botorch_galvanic.io.numbers import is_missing, is_number
from botorch_galvanic.io.units import is_unit

Rows = dict[int, list[str]]  # The rows that hold anything, by their number in the file.

# A cell such as "25 °C", "<0.1" or "failed" stands for a value, so it is no name.
VALUE_LIKE = re.compile(r"[-+−–－(<>~]?\s*[.,]?\d|fail", re.IGNORECASE)
_SAMPLE_ROWS = 20  # Of a very wide table, fewer cells tell as much.
_UNIT_LIKE = re.compile(r"[(\[].*[)\]]|\S*\w[/^]\w\S*|[hkMG]?Pa|m?bar|deg(rees?)?", re.IGNORECASE)
# Campbell's loggers say under the units how each column was sampled.
_SAMPLING = word_set("avg smp min max tot std wvc tmx tmn smm")


@dataclass(frozen=True)
class Layout:
    """`header` is the row of `names`, or 0. `units` are from the row between it and `start`."""

    names: list[str]
    header: int
    start: int
    numeric: list[int]
    sample: list[list[str]]
    units: list[str]

    @property
    def first(self) -> int:
        """The table's first row, be it of names or of data."""
        return self.header or self.start


def is_comment(row: list[str], spaced: bool = False) -> bool:
    """A row such as "# repeated on Monday", but not one that starts with the label "#3"."""
    return row[0].startswith(("#", "%")) and (spaced or row[0][1:2] == " " or not any(row[1:]))


def without_apostrophe(text: str) -> str:
    """`text` less the apostrophe that keeps a spreadsheet from running it as a formula."""
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text


def find_layout(rows: Rows, spaced: bool = False) -> Layout:
    """`spaced` says that spaces separate the cells, so that a row of names is still one cell."""
    plain = [row for row in rows.values() if not is_comment(row)] or [rows[max(rows)]]
    spread = plain[:: -1 - len(plain) // (_SAMPLE_ROWS if len(plain[-1]) < 100 else 5)]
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

    @cache
    def names_in(number: int) -> list[str]:
        row = rows.get(number, [""])
        names = _split_names(row[0], length) if spaced and len(row) == 1 else row
        # Some programs line the names up with extra separators.
        if len(names) > length == width == sum(map(bool, names)):
            names = list(filter(None, names))
        # Outside COMSOL's block of comments, "% NaCl" is a unit and a name.
        marks = "[#%]" if rows.get(number - 1, [""])[0].startswith("%") else "#"
        names = [re.sub(rf"^{marks}+(\s+|(?=[A-Za-z]))", "", names[0]), *names[1:]]
        return [without_apostrophe(" ".join(name.split())) for name in names]

    def merit(number: int) -> int:
        """Names differ from each other and from the cells beneath them, and may state units."""
        names = names_in(number)
        words = {name for name in names if name and not VALUE_LIKE.match(name)}
        return sum(1 + bool(split_header(w)[1]) for w in words if _shape(w) not in beneath)

    def are_units(number: int, header: int) -> bool:
        cells, names = names_in(number), names_in(header)
        units = [c for at, c in enumerate(cells) if at in numeric and not _is_blank(c)]
        stated = {split_header(name)[1] for name in names}
        known = sum(is_unit(u) or u in stated or bool(_UNIT_LIKE.fullmatch(u)) for u in units)
        fit = all(name or not cell for name, cell in zip_longest(names, cells))
        if cells[:2] == ["TS", "RN"] or ("-" in cells and all(map(is_missing, cells))):
            return True
        # Year, Day and Hour are units, but beside Month they are names.
        if not fit or any(map(is_number, (*cells, *names))) or "month" in map(str.lower, cells):
            return False
        return known == len(units) > 0 or (2 * known > len(units) and header + 1 == number)

    def is_beneath_names(number: int) -> bool:
        """Whether it is a row of units, or of ways to sample, under another row."""
        before = max((n for n in rows if n < number), default=0)
        is_sampling = {cell.lower() for cell in rows[number]} <= {"", *_SAMPLING}
        return bool(before) and (is_sampling or (is_full(before) and are_units(number, before)))

    def is_full(number: int) -> bool:
        """Whether it could name the columns. A line such as "Date:, 4 March" could not."""
        names = names_in(number)
        is_statement = names[0].endswith(":") and any(map(VALUE_LIKE.match, names))
        return sum(map(bool, names)) >= max(min(2, width), width / 2) and not is_statement

    def heads_numbers(number: int) -> bool:
        """Whether it has a name of its own over each column of numbers, and no value."""
        names = names_in(number)
        own = {names[at] for at in numeric if at < len(names) and not is_missing(names[at])}
        is_words = not any(map(VALUE_LIKE.match, names)) and beneath.isdisjoint(map(_shape, own))
        return len(own) == len(numeric) > 1 and is_words and not is_beneath_names(number)

    def is_repeated(number: int) -> bool:
        return any(row == rows[number] for n, row in rows.items() if n < number)

    def is_like_sample(row: list[str]) -> bool:
        kinds = (_kind(a) == _kind(b) for a, b in zip(row, sample[0], strict=False) if a and b)
        return is_data(row) and len(row) == length and all(kinds)

    # A preamble may be a small table itself, such as a station's place. Names below it start anew.
    alike = (n for n, row in rows.items() if numeric and is_like_sample(row))
    top = next(alike, 0)
    top = top if top + 1 in rows else next(alike, top)
    valued = [n for n, row in rows.items() if n < top and any(map(_is_value, row))]
    fresh = [n for n in rows if valued and valued[0] < n < top and not is_comment(rows[n])]
    fresh = [n for n in fresh if heads_numbers(n) and not is_repeated(n)]
    end = max(n for n in valued if n < fresh[-1]) if fresh else 0

    first = next((n for n, r in rows.items() if n > end and numeric and is_data(r)), max(rows) + 1)
    above = [number for number in rows if end < number < first][: None if numeric else 10]
    full = [n for n in above if is_full(n) and merit(n) and not is_beneath_names(n)]
    # A comment names the columns only if it is the last, and no plain row is as wide as the table.
    least = width if full and len(names_in(full[-1])) == length else 0
    full = [n for n in full if not is_comment(rows[n]) and len(names_in(n)) >= least] or full[-1:]
    if not full:
        return Layout([], 0, first if numeric else min(rows), numeric, sample, [])
    # Lines such as "Operator, Ana" fill a narrow table. Above a wider one, a gap sets them apart.
    gap = max((n for n in range(min(rows), full[-1]) if n not in rows and numeric), default=0)
    full = [n for n in full if n > gap] or full
    header = last = max(full[::-1] if numeric and (width <= 2 or spaced) else full, key=merit)
    units: list[str] = []
    for number in takewhile(is_beneath_names, (n for n in above if n > header)):
        if not units and are_units(number, header):
            units = ["" if _is_blank(unit) else _unbracketed(unit) for unit in names_in(number)]
        elif any(cell.lower() not in ("", *_SAMPLING) for cell in rows[number]):
            break
        last = number
    return Layout(names_in(header), header, last + 1, numeric, sample, units)


def _unbracketed(unit: str) -> str:
    return unit[1:-1] if unit[0] + unit[-1] in ("()", "[]") else unit


def _is_value(cell: str) -> bool:
    return is_number(cell.removesuffix("%"))


def _kind(cell: str) -> tuple[bool, bool]:
    """Whether it is a number, and whether it starts like one, as a date does."""
    return _is_value(cell), bool(VALUE_LIKE.match(cell))


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


def _is_blank(unit: str) -> bool:
    return is_missing(unit) or unit in ("#", "TS", "RN")


def _split_names(line: str, width: int) -> list[str]:
    """`width` names from a line in which spaces both separate the names and occur inside them."""
    line = line.lstrip("%# ")
    padded = re.split(r"\s{2,}", line)
    after_units = re.split(r"\s{2,}|(?<=[)\]])\s+", line)
    # COMSOL's columns are 25 wide, and it puts a single space after a name that fills one.
    overlong = r"(?<!\S)(.{22,}?)\s(?![(\[])"
    attempts = (
        padded,
        after_units,
        [name for part in after_units for name in re.split(overlong, part) if name],
        re.split(r"\s+(?![(\[\s])(?![^(\[]*[)\]])", line),
        [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|(\S+)', line)],
    )
    return [name.strip('"') for name in next((a for a in attempts if len(a) == width), padded)]
