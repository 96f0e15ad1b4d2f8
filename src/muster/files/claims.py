"""Refuses an output that would replace an input or somebody else's file, before any work is done."""

from collections.abc import Iterable
from pathlib import Path

from muster.files.errors import InputError


def claim_file(path: Path, force: bool, suffixes: tuple[str, ...], inputs: Iterable[Path]) -> None:
    """A file that is named as the output may be replaced with `force`, unless it is also read."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: cannot write a {path.suffix!r} file; accepted: {', '.join(suffixes)}")
    _require_room(path)
    spare_inputs([path], inputs)
    if path.exists() and not force:
        raise InputError(f"{path} exists; choose another name, or pass --force to replace it")


def claim_folder(path: Path, force: bool) -> None:
    """Only `force` allows writing into a folder that holds anything."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file; give the name of a folder")
    if path.exists() and any(entry.name != ".lock" for entry in path.iterdir()) and not force:
        raise InputError(f"{path} is not empty; choose another folder, or pass --force to replace its results")


def spare_others(wanted: Iterable[Path]) -> None:
    """Takes the paths to be written at which Muster has no file of its own. There must be nothing there."""
    for path in wanted:
        _require_room(path)
        if path.exists() or path.is_symlink():
            raise InputError(
                f"{path} is in the way, and Muster did not write it or it was changed since. Not even --force "
                "replaces such a file; move it, or choose another folder"
            )


def spare_inputs(touched: Iterable[Path], inputs: Iterable[Path]) -> None:
    """No file that will be replaced or removed may be an input, under any of its names."""
    read = {_identity(path) for path in inputs if path.is_file()}
    for path in touched:
        if path.is_file() and _identity(path) in read:
            raise InputError(f"{path} is an input of this command, and would be replaced; choose another output")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _require_room(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder, where a file has to be written")
    nearest = next(parent for parent in path.parents if parent.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, where a folder has to be made for {path.name}")
