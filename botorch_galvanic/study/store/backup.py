"""A copy of a study that is whole, whatever else is running."""

from pathlib import Path

import tomlkit

from botorch_galvanic.io.files import FileError
from botorch_galvanic.saving import write_file
from botorch_galvanic.study.store.book import (
    LEDGER_FILE,
    SETTINGS_FILE,
    SHEETS_FOLDER,
    checked_settings,
    settings_text,
    started_ledger,
)

# It marks a copy that was interrupted, which the next attempt may write over.
UNFINISHED = ".unfinished-backup"


def back_up(folder: Path, target: Path) -> Path:
    """The ledger, the sheets, the settings and the files that they name."""
    marker = target / UNFINISHED
    if target.is_file() or (target.exists() and any(target.iterdir()) and not marker.exists()):
        raise FileError(str(target), "this is in use already. Choose a new folder for the copy.")
    with started_ledger(folder, write=False) as ledger:
        snapshot, text = ledger.snapshot(), settings_text(folder)
    sheets = (path for path in (folder / SHEETS_FOLDER).rglob("[!.]*") if path.is_file())
    copies = {target / path.relative_to(folder): path for path in sheets}
    document = tomlkit.parse(text)
    for (section, key), path in checked_settings(text, folder).files.items():
        place = path
        if Path(path).is_absolute() or ".." in Path(path).parts:
            place = document[section][key] = f"{key}-{Path(path).name}"
        copies[target / place] = folder / path

    target.mkdir(parents=True, exist_ok=True)
    marker.touch()
    write_file(target / LEDGER_FILE, snapshot)
    for copy, original in copies.items():
        write_file(copy, original.read_bytes())
    # Last, so that no command takes an unfinished copy for a study.
    write_file(target / SETTINGS_FILE, document.as_string())
    marker.unlink()
    return target
