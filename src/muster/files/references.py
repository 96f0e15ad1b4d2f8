"""Loads users' own code, which is named as `file.py:name` or `module:name`."""

import importlib
import importlib.util
import re
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from muster.files.errors import InputError

REFERENCE = re.compile(r"(.+\.py|[\w.]+):(\w+)")

_given: dict[str, type] = {}  # classes passed to the API, which need not be importable
_copies: dict[str, Path] = {}


def is_reference(name: object) -> bool:
    return isinstance(name, str) and bool(REFERENCE.fullmatch(name)) and not Path(name).exists()


@cache
def _run_file(path: Path) -> ModuleType:
    spec: Any = importlib.util.spec_from_file_location(str(path), path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _module(source: str, reference: str) -> ModuleType:
    try:
        if source.endswith(".py"):
            return _run_file(_copies.get(source, Path(source)).resolve())
        return importlib.import_module(source)
    except (ImportError, OSError) as error:
        raise InputError(f"{reference}: {error}") from None


def load_reference(reference: str, expected: type) -> Any:
    """Returns the named instance or subclass of `expected`. This runs the code that the reference names."""
    source, _, name = reference.rpartition(":")
    found = _given.get(reference) or getattr(_module(source, reference), name, None)
    if not (issubclass(found, expected) if isinstance(found, type) else isinstance(found, expected)):
        raise InputError(f"{reference}: expected a muster.{expected.__name__} by that name, found {found!r}")
    return found


def absolute_reference(name: str, folder: Path = Path()) -> str:
    """Makes the path in a `file.py:name` absolute, so that the reference holds in any working folder."""
    source, _, attribute = name.rpartition(":")
    return (
        f"{(folder / source).resolve()}:{attribute}" if source.endswith(".py") and (folder / source).exists() else name
    )


def reference_to(own: type) -> str:
    """Registers a class that was passed to the API, and returns the reference by which a config names it."""
    reference = f"{own.__module__}:{own.__name__}"
    _given[reference] = own
    return reference


def is_given(reference: str) -> bool:
    """Whether this program has itself passed the class to the API."""
    return reference in _given


def file_of_reference(name: str) -> Path | None:
    source = name.rpartition(":")[0]
    return Path(source) if source.endswith(".py") else None


def stand_in(original: Path, copy: Path) -> None:
    """Takes a file's classes from a copy of it, on a machine that lacks the original."""
    _copies[str(original)] = copy
