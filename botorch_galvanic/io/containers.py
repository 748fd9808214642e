"""Files that hold their data in a program's own form, and what to export in their place."""

import re
from pathlib import PurePath

# The pattern of a file's first bytes, its endings, what it is, and the way out.
_CONTAINERS = (
    (rb"BIO-LOGIC MODULAR FILE", ".mpr", "an EC-Lab file", "Export it as text (.mpt) in EC-Lab"),
    (rb"\W*\{.*PalmSens", ".pssession", "a PSTrace session", "Export the curve as CSV in PSTrace"),
    (None, ".idf .ids", "an IviumSoft file", "Export the scan as text in IviumSoft"),
    (None, ".nox", "a NOVA file", "Export the scan's data as ASCII in NOVA"),
    (None, ".hobo .hproj", "a HOBOware file", "Export its table as CSV in HOBOware"),
    (rb"\x89HDF|CDF[\x01\x02]|GRIB", "", "a NetCDF or GRIB file", "Download the series as CSV"),
    (rb"\xd0\xcf\x11\xe0", "", "a binary file, such as an old Excel's", "Save it as xlsx or CSV"),
    (rb"\x1f\x8b", "", "a compressed file", "Unpack it first"),
    (rb'[\s\xef\xbb\xbf\xff\xfe]*\[?\s*\{\s*"', "", "a JSON file", "Export the table as CSV"),
)


def container_advice(name: str, content: bytes) -> str | None:
    start, ending = content[:2000].replace(b"\0", b""), PurePath(name).suffix.lower()
    for pattern, endings, what, advice in _CONTAINERS:
        if ending in endings.split() or (pattern and re.match(pattern, start, re.DOTALL)):
            return f"this is {what}, which cannot be read. {advice}, and give that file."
    return None
