"""Tables, potentiostat files, COMSOL files and units. Nothing here needs torch."""

from botorch_galvanic.io.files import FileError, write_file
from botorch_galvanic.io.tables import Table, load_table, read_table
from botorch_galvanic.io.units import convert, split_header
from botorch_galvanic.io.writing import write_table

__all__ = [
    "FileError",
    "Table",
    "convert",
    "load_table",
    "read_table",
    "split_header",
    "write_file",
    "write_table",
]
