"""Tables out, as CSV or xlsx in which text stays text."""

import csv
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic_core import to_json

from botorch_galvanic.io.files import PathLike
from botorch_galvanic.saving import replacing, write_file

MAX_WORKBOOK_ROWS = 1_048_575  # Excel's own limit, less the header.
_ROWS_AT_ONCE = 50_000
_FORMULA_STARTS = ("=", "+", "-", "@")


def write_table(frame: pd.DataFrame, path: PathLike) -> Path:
    """Write `frame`, without its index, as .csv, .tsv, .txt or .xlsx. `read_table` reads it back.

    The file appears whole or not at all, and a spreadsheet never takes its text for a formula.
    """
    suffix = Path(path).suffix.lower()
    if suffix == ".xlsx":
        return write_file(path, _workbook(frame))
    if suffix not in (".csv", ".tsv", ".txt"):
        raise ValueError(f"{path}: a table is written as .csv, .tsv, .txt or .xlsx.")
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter="," if suffix == ".csv" else "\t")
        writer.writerow(map(_as_text, frame.columns))
        for start in range(0, len(frame), _ROWS_AT_ONCE):
            part = frame.iloc[start : start + _ROWS_AT_ONCE]
            writer.writerows(zip(*(_cells(column) for _, column in part.items()), strict=True))
    return Path(path)


def _cells(column: pd.Series) -> list[Any]:
    if column.dtype == "float64":
        # Python's own shortest exact digits take several times as long.
        return to_json(column.tolist()).decode()[1:-1].replace("NaN", "").split(",")
    cells = column.astype(object).where(column.notna(), "").tolist()
    return cells if pd.api.types.is_numeric_dtype(column) else list(map(_as_text, cells))


def _as_text(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS)
    return f"'{cell.lstrip()}" if is_formula else cell


def _workbook(frame: pd.DataFrame) -> bytes:
    from openpyxl import Workbook  # Slow to import, and most files are text.
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    if len(frame) > MAX_WORKBOOK_ROWS:
        raise ValueError(f"{len(frame):,} rows exceed the {MAX_WORKBOOK_ROWS:,} of xlsx. Use .csv.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("Table")
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return None if pd.isna(value) else value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value))
        text.data_type = "s"
        return text if value else None

    header = [cell(str(name) or " ") for name in frame.columns]
    for number, name in enumerate(header, 1):
        name.font = Font(bold=True)
        sheet.column_dimensions[get_column_letter(number)].width = max(12, len(name.value) + 3)
    sheet.append(header)
    for row in frame.itertuples(index=False, name=None):
        sheet.append([cell(value) for value in row])
    buffer = BytesIO()
    book.save(buffer)
    return buffer.getvalue()
