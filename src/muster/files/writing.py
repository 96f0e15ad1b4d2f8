"""Atomic writes, safe file names and locks."""

import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock, Timeout

from muster.files.errors import InputError

LONGEST_FILE_NAME = 150
LOCK = ".lock"


def write_atomic(path: Path, content: str | bytes, replace: bool = True) -> None:
    """Writes a file so that, after a crash or a full disk, it holds all of the old content or all of the new.

    Without `replace`, a file that has appeared there since it was claimed stays, and the content goes beside it.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    token = secrets.token_hex(4)  # a random name, so that two writers never share a file
    partial = path.with_name(f".{token}.partial")
    try:
        with partial.open("xb") as file:
            with suppress(FileNotFoundError, PermissionError):  # there is no old file, or this disk has no modes
                shutil.copymode(path, partial)
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        if not (replace or _reserve(path)):
            beside = partial.replace(path.with_stem(f"{path.stem}-{token}"))
            raise InputError(
                f"{path} exists: something else wrote it meanwhile, and it stays. This result is in {beside}"
            )
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def _reserve(path: Path) -> bool:
    """Creates an empty file unless one exists, and says whether it did. Of several writers, only one succeeds."""
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def json_text(data: object) -> str:
    return json.dumps(data, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def write_json(path: Path, data: object) -> None:
    write_atomic(path, json_text(data))


def file_name(text: str) -> str:
    """Turns a user's text into one safe path component. Different texts get different names."""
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
        held = FileLock(folder / LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(f"{folder} is in use by another process") from None
    with held:
        yield
