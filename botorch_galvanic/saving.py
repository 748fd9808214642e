"""Writing a file without ever leaving half of it."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once it is completely on disk."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    except OSError as error:
        if error.errno and not error.filename:  # A full disk names no file.
            error.filename = str(target)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def write_file(path: PathLike, content: str | bytes) -> Path:
    """Write a file whole or not at all. A crash or a full disk leaves the earlier one as it was.

    Args:
        path: The file. Its folder is made if it is missing.
        content: Bytes, or text to write as UTF-8.

    Example:
        >>> from botorch_galvanic.io import write_file
        >>> write_file("notes/cell.txt", "0.785 cm²").read_text("utf-8")
        '0.785 cm²'
    """
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(path)
