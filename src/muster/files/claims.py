"""Refuses an output that would replace an input or somebody else's file, before any work is done."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from muster.files.errors import InputError
from muster.files.writing import LOCK, locked, write_atomic


@dataclass(frozen=True)
class OutputFile:
    """An output path that `claim_file` has checked."""

    path: Path
    force: bool

    def write(self, content: str | bytes) -> Path:
        """Writes the file. Without `force`, it does not even replace a file that has appeared since the claim."""
        write_atomic(self.path, content, replace=self.force)
        return self.path


def claim_file(path: Path, force: bool, suffixes: tuple[str, ...], inputs: Iterable[Path]) -> OutputFile:
    """Checks that an output file can be written. `force` allows replacing a file, unless that is also an input."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: cannot write a {path.suffix!r} file; accepted: {', '.join(suffixes)}")
    _require_room(path)
    require_inputs_untouched([path], inputs)
    if path.exists() and not force:
        raise InputError(f"{path} exists; choose another name, or pass --force to replace it")
    return OutputFile(path, force)


def claim_folder(path: Path, force: bool) -> None:
    """Checks that an output folder can be used. Only `force` allows one that is not empty."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file; give the name of a folder")
    if path.exists() and any(entry.name != LOCK for entry in path.iterdir()) and not force:
        raise InputError(f"{path} is not empty; choose another folder, or pass --force to replace its results")


@contextmanager
def holding_folder(path: Path, force: bool) -> Iterator[None]:
    """Locks a claimed folder while it is filled.

    It claims the folder again, since another command may have filled it in the meantime.
    """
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
            with suppress(OSError):  # the folder is not empty
                path.rmdir()


def require_paths_free(wanted: Iterable[Path]) -> None:
    """Raises `InputError` if anything exists at these paths, which are to be written and hold no file of Muster's."""
    for path in wanted:
        _require_room(path)
        if path.exists() or path.is_symlink():
            raise InputError(
                f"{path} is in the way, and Muster did not write it or it was changed since. Not even --force "
                "replaces such a file; move it, or choose another folder"
            )


def require_inputs_untouched(touched: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Raises `InputError` if a file that will be replaced or removed is an input, under any of its names."""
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
