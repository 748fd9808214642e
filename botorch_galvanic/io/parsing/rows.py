"""Which rows under the header are not data, and which do not fit it."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from botorch_galvanic.io.files import FileError
from botorch_galvanic.io.numbers import is_number
from botorch_galvanic.io.parsing.delimited import SPACES, Reading
from botorch_galvanic.io.parsing.layout import VALUE_LIKE, is_comment
from botorch_galvanic.io.parsing.workbooks import UNSAVED

# A sample or a setting may be called "SD" or "max", so those count only beside others or last.
_SURE = (
    r"(?:sub)?totals?|sum|mean|average|avg|median|(?:standard|std?)\W*(?:dev|err)[\w.]*"
    r"|mittelwert|summe|moyenne"
)
_OF_GROUP = re.compile(rf" (?:{_SURE})\b")
_STATISTIC = re.compile(
    rf"(?:(?:grand|overall|sample) )?(?:(?P<sure>{_SURE})"
    r"|std|s\.?d|s\.?e|sem|rsd|cv|variance|min(?:imum)?|max(?:imum)?|range|count|(?P<weak>n))"
    r"(?: values?| of .*)?[.:]?(?:\s*[(±].*)?",
    re.IGNORECASE,
)
_NOTES = re.compile(r"(notes?|comments?|remarks?|description)", re.IGNORECASE)
_MOST_GAPS, _LONGEST_LEGEND = 20, 100


def texts(cells: Iterable[Any]) -> list[str]:
    return ["" if pd.isna(cell) else str(cell).strip() for cell in cells]


def other_rows(cells: pd.DataFrame, reading: Reading) -> dict[int, str]:
    """The rows that are not data, each with what it is instead; "" for an empty one."""
    blank = np.ones(len(cells), dtype=bool)
    for _, column in cells.items():
        if column.dtype.kind in "iuf" and not (blank := blank & column.isna().to_numpy()).any():
            break
    if not blank.any() and all(kind.kind in "iuf" for kind in cells.dtypes):
        return {}  # A full column and nothing but numbers leave no row in doubt.
    places = np.flatnonzero(blank)
    places = places[np.logical_and.reduce(list(map(pd.isna, _at(cells, places))))]
    found = dict.fromkeys(cells.index[places].tolist(), "")
    heads = [" ".join(row).split() for n, row in reading.rows.items() if n < reading.layout.start]
    starts, labels = {words[0] for words in heads}, {}

    statistics: dict[str, re.Match[str]] = {}
    # A file may have a million rows, so only those with a telling word get a closer look.
    notable = np.zeros(len(cells), dtype=bool)
    openings = ("#", "%", *starts)
    for place, column in cells.items():
        if column.dtype.kind in "iuf":
            continue
        held = column.to_numpy(object).tolist()
        words = {cell: cell.strip() for cell in _wordy(held, openings)}
        if not words:
            continue
        named = _statistics(set(words.values()), {*held, *words.values()})
        # A run's note may well say "mean of 3".
        is_note = _NOTES.fullmatch("".join(reading.layout.names[place : place + 1]))
        statistics |= {k: v for k, v in named.items() if not (is_note and " of " in k.lower())}
        telling = [
            cell
            for cell, text in words.items()
            if text[:1] in "#%" or text.split(None, 1)[0] in starts or text in statistics
        ]
        notable |= column.isin(telling).to_numpy()
    places = np.flatnonzero(notable)
    for number, *values in zip(cells.index[places].tolist(), *_at(cells, places), strict=True):
        if not any(row := texts(values)):
            found[number] = ""
        elif is_comment(row, reading.separator == SPACES) or " ".join(row).split() in heads:
            found[number] = "a comment or a repeated header"
        else:  # A label comes first in its row, or in the place of a number.
            spots = next(filter(None, row)), *(row[at] for at in reading.layout.numeric)
            if label := next(filter(None, map(statistics.get, spots)), None):
                labels[number] = label
    rows = cells.index.drop(list(found)) if found else cells.index
    if footer := _footer(cells, rows, found, reading):
        found |= dict.fromkeys(rows[rows >= footer[0]].tolist(), footer[1])
        rows = rows[rows < footer[0]]
    while len(rows) and _is_remark(texts(_at(cells, cells.index.get_loc(rows[-1]))), reading):
        found[int(rows[-1])], rows = "a closing remark", rows[:-1]
    names = [label[0] for label in labels.values()]
    places = np.searchsorted(rows, [number for number in labels if number in rows])
    for together in (
        np.split(places, np.flatnonzero(np.diff(places) > 1) + 1) if len(places) else ()
    ):
        last = labels[(run := rows[together].tolist())[-1]]
        closes = run[-1] == rows[-1] and names.count(last[0]) == 1 and not last["weak"]
        if closes or any(labels[number]["sure"] for number in run):
            found |= dict.fromkeys(run, "a summary")
    return found


def remarks_in(cells: pd.DataFrame, others: dict[int, str], reading: Reading) -> str:
    """The comments and the footer among the `others`, which may say what the numbers mean."""
    worded = [number for number, kind in others.items() if "remark" in kind or "comment" in kind]
    if not worded:
        return ""
    rows = zip(*_at(cells, cells.index.get_indexer(worded[:_LONGEST_LEGEND])), strict=True)
    lines = [row for row in map(texts, rows) if row[:2] != reading.layout.names[:2]]
    return "".join((reading.separator or "\t").join(filter(None, row)) + "\n" for row in lines)


def _wordy(cells: list[Any], openings: tuple[str, ...]) -> set[str]:
    """The texts among `cells`, less most of those that end in a digit, as times and labels do."""
    try:
        joined = "\0".join(["", *cells, ""])
    except TypeError:
        cells = [cell for cell in cells if isinstance(cell, str)]
        joined = "\0".join(["", *cells, ""])
    letters = np.frombuffer(joined.encode(), np.uint8)
    ends = np.flatnonzero(letters == 0)
    if len(ends) != len(cells) + 1 or " of " in joined:
        return set(cells)
    is_digit = letters[ends[1:] - 1] - ord("0") < 10
    opens = np.isin(letters[ends[:-1] + 1], [opening.encode()[0] for opening in openings])
    chosen = [cells[at] for at in np.flatnonzero(opens | ~is_digit).tolist()]
    words = {cell for cell in chosen if not cell[-1:].isdigit() or cell.startswith(openings)}
    # Free text mostly holds nothing of the kind, which one search through all of it shows.
    ahead = "|".join([*map(re.escape, openings), "\0", rf"(?i:{_STATISTIC.pattern})[\s\0]"])
    joined = "\0".join(["", *words, ""])
    is_telling = re.search(rf"\0\s*+(?:{ahead})", joined) or _OF_GROUP.search(joined.lower())
    return words if is_telling else set()


def _at(cells: pd.DataFrame, places: Any) -> list[Any]:
    """Each column at some `places`. pandas would first copy them into a new frame."""
    return [column.to_numpy()[places] for _, column in cells.items()]


def _footer(
    cells: pd.DataFrame, rows: pd.Index, others: dict[int, str], reading: Reading
) -> tuple[int, str] | None:
    """The row after a blank one at which a legend or another table starts, and which it is."""
    layout = reading.layout
    if "" not in others.values():
        return None
    after_blank = rows[rows.isin([number + 1 for number, kind in others.items() if not kind])]
    for number in after_blank[after_blank > rows.min()][-_MOST_GAPS:] if layout.numeric else ():
        below = rows[rows >= number][:_LONGEST_LEGEND]
        first = list(filter(None, texts(cells.loc[number])))
        if VALUE_LIKE.match(first[0]):
            continue
        block = [texts(row) for row in cells.loc[below].itertuples(index=False)]
        in_place = [row[at] for row in block for at in layout.numeric]
        has_values = any(is_number(cell) or cell.lower().startswith("fail") for cell in in_place)
        # Lines such as "Battery, 3.1" have values, but not a row's, nor its number or its time.
        is_listing = VALUE_LIKE.match(layout.sample[0][0]) and all(
            not VALUE_LIKE.match(row[0]) and sum(map(bool, row)) <= 2 < len(layout.names)
            for row in block
        )
        if below[-1] == rows[-1] and (is_listing or (len(first) == 1 and not has_values)):
            return number, "a closing remark"
        is_header = block[1:] and len(set(first)) == sum(map(bool, block[1])) > 1
        is_wordy = len(first) != sum(map(bool, layout.names)) or first[0] == layout.names[0]
        is_wordy &= not any(map(VALUE_LIKE.match, first))
        if is_header and is_wordy and any(map(is_number, block[1])):
            return number, "another table"
    return None


def _statistics(words: set[str], groups: set[Any]) -> dict[str, re.Match[str]]:
    """Those of a column's `words` that name a statistic, alone or of a group: "Zinc Total"."""
    found = {label[0]: label for label in map(_STATISTIC.fullmatch, words) if label}
    for text in [text for text in words if " " in text and text not in found]:
        for group, name in (text.rsplit(" ", 1), text.split(" ", 1)[::-1]):
            if group in groups and (label := _STATISTIC.fullmatch(name)) and label["sure"]:
                found[text] = label
    return found


def _is_remark(row: list[str], reading: Reading) -> bool:
    """Words that stand alone in their row, or in the place of all its numbers from the first on."""
    filled, numeric = list(filter(None, row)), reading.layout.numeric
    if VALUE_LIKE.match(filled[0]) or is_number(filled[0]) or UNSAVED in row:
        return False
    if len(filled) == 1:
        return len(reading.layout.sample[0]) > 1
    is_misplaced = 0 in numeric or reading.separator == SPACES
    return is_misplaced and bool(numeric) and not any(is_number(row[at]) for at in numeric)


def check_width(name: str, cells: pd.DataFrame, reading: Reading) -> None:
    """Refuse a row of text whose cells cannot be matched to the names."""
    named, is_spaced = len(reading.layout.names), reading.separator == SPACES
    if not reading.separator or not (named or is_spaced):
        return
    named = named or len(reading.layout.sample[0])
    # Between spaces an empty cell leaves no trace, so the rest of its row would shift.
    faulty = cells.index[cells[named - 1].isna()].tolist() if is_spaced else []
    for extra in (cells[place] for place in cells.columns[named:]):
        faulty += [number for number, cell in extra.dropna().items() if str(cell).strip()]
    if faulty:
        count = cells.loc[min(faulty)].last_valid_index() + 1
        hint = " Is a comma used both between cells and inside one?" * (reading.separator == ",")
        raise FileError(name, f"it has {count} cells under {named} names.{hint}", min(faulty))
