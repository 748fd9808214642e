"""Tables out, as CSV or xlsx in which text stays text."""

from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd

from botorch_galvanic.io.files import PathLike
from botorch_galvanic.saving import write_file

MAX_WORKBOOK_ROWS = 1_048_575  # Excel's own limit, less the header.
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
    return write_file(
        path, table_text(frame, "," if suffix == ".csv" else "\t").encode("utf-8-sig")
    )


def table_text(frame: pd.DataFrame, separator: str = ",") -> str:
    """`frame` as delimited text, with numbers at full precision."""
    guarded = frame.apply(
        lambda cells: cells if pd.api.types.is_numeric_dtype(cells) else cells.map(_as_text)
    )
    return guarded.rename(columns=_as_text).to_csv(index=False, sep=separator, lineterminator="\n")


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
