"""Tables, potentiostat files, COMSOL files and units. Nothing here needs torch."""

from botorch_galvanic.io.comsol import (
    comsol_names,
    write_comsol_curve,
    write_comsol_films,
    write_comsol_sweep,
)
from botorch_galvanic.io.files import FileError
from botorch_galvanic.io.headers import split_header
from botorch_galvanic.io.parsing.reading import load_table, read_table
from botorch_galvanic.io.scans.polarization import Scan, read_polarization
from botorch_galvanic.io.tables import Table
from botorch_galvanic.io.units import convert
from botorch_galvanic.io.weather import read_weather
from botorch_galvanic.io.writing import write_table
from botorch_galvanic.saving import write_file

__all__ = [
    "FileError",
    "Scan",
    "Table",
    "comsol_names",
    "convert",
    "load_table",
    "read_polarization",
    "read_table",
    "read_weather",
    "split_header",
    "write_comsol_curve",
    "write_comsol_films",
    "write_comsol_sweep",
    "write_file",
    "write_table",
]
