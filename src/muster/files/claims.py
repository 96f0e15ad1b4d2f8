"""Refuses an output that would replace an input or somebody else's file, before any work is done."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from muster.files.errors import InputError
from muster.files.writing import LOCK, locked, write_atomic


@dataclass(frozen=True)
class OutputFile:
    path: Path
    force: bool

    def write(self, content: str | bytes) -> Path:
        """Without `force`, it does not even replace a file that has appeared since the claim."""
        write_atomic(self.path, content, replace=self.force)
        return self.path


def claim_file(path: Path, force: bool, suffixes: tuple[str, ...], inputs: Iterable[Path]) -> OutputFile:
    """A file that is named as the output may be replaced with `force`, unless it is also read."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: cannot write a {path.suffix!r} file; accepted: {', '.join(suffixes)}")
    _require_room(path)
    spare_inputs([path], inputs)
    if path.exists() and not force:
        raise InputError(f"{path} exists; choose another name, or pass --force to replace it")
    return OutputFile(path, force)


def claim_folder(path: Path, force: bool) -> None:
    """Only `force` allows writing into a folder that holds anything."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file; give the name of a folder")
    if path.exists() and any(entry.name != LOCK for entry in path.iterdir()) and not force:
        raise InputError(f"{path} is not empty; choose another folder, or pass --force to replace its results")


@contextmanager
def holding_folder(path: Path, force: bool) -> Iterator[None]:
    """Keeps other commands out of a claimed folder while it is filled. One may have filled it since the claim."""
    is_new = not path.exists()
    try:
        with locked(path):
            claim_folder(path, force)
            try:
                yield
            finally:
                with suppress(OSError):  # Windows cannot remove a lock that is held
                    (path / LOCK).unlink()
    finally:
        if is_new:
            with suppress(OSError):  # it has results
                path.rmdir()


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
