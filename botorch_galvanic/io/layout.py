"""Where the table lies in a grid of cells: titles, then names, perhaps units, data and a footer."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

from botorch_galvanic.io.cells import COMMENT_MARKS, SPACES, Grid, sample, split_names
from botorch_galvanic.io.numbers import is_missing, is_number
from botorch_galvanic.io.units import is_unit, with_unit

# Such as "25 °C" or "(0.9)": a faulty row of data, not a row of names.
_NUMBER_LIKE = re.compile(r"[-+−–(<>~]?\s*[.,]?\d")
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """The names (none if the table has no header), and the positions of the rows of data."""

    names: list[str]
    body: list[int]


def find_layout(grid: Grid) -> Layout:
    rows = grid.rows
    data = [row for row in sample(rows) if not _is_comment(row) and any(map(is_number, row))]
    if not data:
        widest = max(range(min(len(rows), 50)), key=lambda at: _filled(rows[at]))
        return Layout(_names(grid, widest, 0), list(range(widest + 1, len(rows))))
    counts = Counter(at for row in data for at, cell in enumerate(row) if is_number(cell))
    numeric = [at for at, count in counts.items() if 2 * count >= max(counts.values())]
    width = Counter(map(_filled, reversed(data))).most_common(1)[0][0]
    first = next((at for at, row in enumerate(rows) if _is_data(row, numeric)), len(rows) - 1)

    def heads_table(at: int) -> bool:
        names = _names(grid, at, width)
        words = sum(not is_missing(name) and not _NUMBER_LIKE.match(name) for name in names)
        return (
            words >= min(2, width)
            and 2 * words > width
            and not any(is_number(names[column]) for column in numeric if column < len(names))
        )

    header = next((at for at in range(first - 1, -1, -1) if heads_table(at)), None)
    if header is None:
        # Some names may be numbers, as when the columns are loads or times.
        if first == 0 or _filled(rows[first - 1]) < width or _is_comment(rows[first - 1]):
            return Layout([], _body(grid, first, None, width))
        header = first - 1
    names, start = _names(grid, header, width), header + 1
    if header and _are_units(names) and heads_table(header - 1):
        header -= 1
        names = _join(_names(grid, header, width), names)
    elif start < len(rows) and _are_units(units := _names(grid, start, width)):
        names, start = _join(names, units), start + 1
    return Layout(names, _body(grid, start, rows[header], width))


def _filled(row: list[Any]) -> int:
    return sum(bool(str(cell).strip()) for cell in row)


def _is_comment(row: list[Any]) -> bool:
    """A row such as "# repeated on Monday", but not one that starts with the label "#3"."""
    start = row[0]
    if not (isinstance(start, str) and start.startswith(COMMENT_MARKS)):
        return False
    return start[1:2] == " " or _filled(row) == 1


def _is_data(row: list[Any], numeric: list[int]) -> bool:
    cells = [row[at] for at in numeric if at < len(row) and not is_missing(row[at])]
    enough = len(cells) >= min(2, len(numeric))
    return enough and not _is_comment(row) and all(map(is_number, cells))


def _names(grid: Grid, at: int, width: int) -> list[str]:
    row = grid.rows[at]
    if grid.separator == SPACES and len(row) == 1:
        row = split_names(row[0], width)
    names = [" ".join(str(cell).split()) for cell in row]
    names[0] = re.sub(r"^[%#]+\s+|^[%#](?=[A-Za-z])", "", names[0])
    return [re.sub(r"^'(?=[=+\-@])", "", name) for name in names]


def _are_units(cells: list[str]) -> bool:
    if any(map(is_number, cells)):
        return False
    written = [cell for cell in cells if not is_missing(cell) and cell != "#"]
    known = sum(
        is_unit(cell) or (cell[0], cell[-1]) in {("(", ")"), ("[", "]")} for cell in written
    )
    return 2 * known > len(written) or (not written and "-" in cells)


def _join(names: list[str], units: list[str]) -> list[str]:
    units = ["" if is_missing(unit) or unit == "#" else unit.strip("()[]") for unit in units]
    return [with_unit(name, unit) for name, unit in zip(names, units + [""] * len(names))]  # noqa: B905


def _body(grid: Grid, start: int, header: list[Any] | None, width: int) -> list[int]:
    rows, end = grid.rows, len(grid.rows)
    while end > start and _is_footer(rows[end - 1], width):
        end -= 1
    return [at for at in range(start, end) if rows[at] != header and not _is_comment(rows[at])]


def _is_footer(row: list[Any], width: int) -> bool:
    cells = [cell for cell in row if str(cell).strip()]
    is_remark = width > 1 and len(cells) == 1 and not is_number(cells[0])
    return is_remark or _SUMMARY.fullmatch(str(cells[0]).strip()) is not None
