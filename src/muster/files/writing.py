"""Atomic writes, safe file names and locks."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock, Timeout

from muster.files.errors import InputError

LONGEST_FILE_NAME = 150


def write_atomic(path: Path, content: str | bytes) -> None:
    """After a crash or a full disk, `path` holds either all of the old content or all of the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from error


def json_text(data: object) -> str:
    return json.dumps(data, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def write_json(path: Path, data: object) -> None:
    write_atomic(path, json_text(data))


def file_name(text: str) -> str:
    """A user's text as one safe path component. Different texts get different names."""
    name = quote(text, safe="@=+, ")
    if name.startswith("."):
        name = "%2E" + name[1:]
    if len(name) > LONGEST_FILE_NAME:
        name = f"{name[:LONGEST_FILE_NAME]}-{hashlib.sha256(text.encode()).hexdigest()[:12]}"
    return name


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keeps a second process from writing into the same folder."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"{folder} is in use by another process") from None
    with held:
        yield
