"""Atomic writes, and the guard against overwriting."""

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


def write_json(path: Path, data: object) -> None:
    write_atomic(path, json.dumps(data, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def claim_file(path: Path, force: bool, suffixes: tuple[str, ...]) -> None:
    """Refuses an output file of the wrong type, or one that exists, before any work is done."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: cannot write a {path.suffix!r} file; accepted: {', '.join(suffixes)}")
    if path.is_dir():
        raise InputError(f"{path} is a folder; give the name of a file")
    if path.exists() and not force:
        raise InputError(f"{path} exists; choose another name, or pass --force to replace it")


def claim_folder(path: Path, force: bool) -> None:
    """Refuses an output folder that holds anything, before any work is done."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file; give the name of a folder")
    if path.exists() and any(entry.name != ".lock" for entry in path.iterdir()) and not force:
        raise InputError(f"{path} is not empty; choose another folder, or pass --force to replace its results")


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
