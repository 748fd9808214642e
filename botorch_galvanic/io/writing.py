"""Tables out, as CSV or xlsx in which text stays text."""

import re
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd

from botorch_galvanic.saving import PathLike, replacing

MAX_WORKBOOK_ROWS = 1_048_575  # Excel's own limit, less the header.
_WIDEST = 80  # Longer text is wrapped, or it would run over the empty cells beside it.
_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}


def write_table(frame: pd.DataFrame, path: PathLike) -> Path:
    """Write `frame`, without its index, to a `path` that ends in .csv, .tsv, .txt or .xlsx.

    The file appears whole or not at all, and a spreadsheet never takes its text for a formula.

    Example:
        >>> import pandas as pd
        >>> from botorch_galvanic.io import write_table
        >>> write_table(pd.DataFrame({"load (N)": [5, 10]}), "tests.xlsx").name
        'tests.xlsx'
    """
    suffix = Path(path).suffix.lower()
    if suffix not in (*_SEPARATORS, ".xlsx"):
        raise ValueError(f"{path}: a table is written as .csv, .tsv, .txt or .xlsx.")
    if suffix == ".xlsx" and len(frame) > MAX_WORKBOOK_ROWS:
        raise ValueError(f"{len(frame):,} rows exceed the {MAX_WORKBOOK_ROWS:,} of xlsx. Use .csv.")
    # A workbook cannot hold control characters, and only text files have no type for text.
    unsafe = (r"[\0-\x08\v\f\x0e-\x1f]", " ") if suffix == ".xlsx" else (r"^\s*(?=[=+\-@])", "'")

    def safe(cell: Any) -> Any:
        return re.sub(*unsafe, cell) if isinstance(cell, str) else cell

    frame = frame.rename(columns=safe).apply(lambda c: c.map(safe) if c.dtype.kind == "O" else c)
    with replacing(path) as scratch, scratch.open("wb") as file:
        if suffix in _SEPARATORS:
            frame.to_csv(file, sep=_SEPARATORS[suffix], index=False, encoding="utf-8-sig")
        else:
            # An archive that a full disk cut short would complain again as it is cleared away.
            with pd.ExcelWriter(packed := BytesIO(), engine="openpyxl") as writer:
                frame.to_excel(writer, sheet_name="Table", index=False, freeze_panes=(1, 0))
                _finish(writer.sheets["Table"])
            file.write(packed.getvalue())
    return Path(path)


def _finish(sheet: Any) -> None:
    from openpyxl.styles import Alignment, Font  # Slow to import, and most files are text.

    for name, *cells in sheet.columns:
        name.font = Font(bold=True)
        sheet.column_dimensions[name.column_letter].width = max(12, len(str(name.value)) + 3)
        for cell in (name, *cells):
            if isinstance(cell.value, str):
                cell.value, cell.data_type = cell.value or None, "s" if cell.value else "n"
                if len(cell.value or "") > _WIDEST:
                    sheet.column_dimensions[name.column_letter].width = _WIDEST
                    cell.alignment = Alignment(wrap_text=True)
