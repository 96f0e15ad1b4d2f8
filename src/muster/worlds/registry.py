"""Finds a world by name, or a user's own world or rule by reference. Kernels are imported only then."""

import importlib
import importlib.util
import re
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from muster.files.errors import InputError, unknown
from muster.worlds.world import World

BUILT_IN = {
    "delivery": "muster.worlds.delivery.world:DeliveryWorld",
    "schedule": "muster.worlds.schedule.world:ScheduleWorld",
    "grid": "muster.worlds.grid.world:GridWorld",
}
REFERENCE = re.compile(r"(.+\.py|[\w.]+):(\w+)")  # `file.py:name` or `module:name`

_given: dict[str, type[World]] = {}  # classes passed to the API, which need not be importable


def is_reference(name: object) -> bool:
    return isinstance(name, str) and bool(REFERENCE.fullmatch(name)) and not Path(name).exists()


@cache
def _run_file(path: Path) -> ModuleType:
    spec: Any = importlib.util.spec_from_file_location(str(path), path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def load_reference(reference: str, expected: type) -> Any:
    """An instance or a subclass of `expected`. This runs the code that the reference names."""
    source, _, name = reference.rpartition(":")
    try:
        module = _run_file(Path(source).resolve()) if source.endswith(".py") else importlib.import_module(source)
    except (ImportError, OSError) as error:
        raise InputError(f"{reference}: {error}") from None
    found = getattr(module, name, None)
    if not (issubclass(found, expected) if isinstance(found, type) else isinstance(found, expected)):
        raise InputError(f"{reference}: expected a muster.{expected.__name__} by that name, found {found!r}")
    return found


def absolute_reference(name: str, folder: Path = Path()) -> str:
    """A world's name that holds in any working folder."""
    source, _, attribute = name.rpartition(":")
    return (
        f"{(folder / source).resolve()}:{attribute}" if source.endswith(".py") and (folder / source).exists() else name
    )


def name_of(world: type[World]) -> str:
    """What a config calls a class."""
    reference = f"{world.__module__}:{world.__name__}"
    _given[reference] = world
    return world.name if reference in BUILT_IN.values() else reference


def stand_in(reference: str, copy: Path) -> None:
    """Takes a `file.py:World` from a copy of its file, on a machine that lacks the original."""
    _given[reference] = load_reference(f"{copy}:{reference.rpartition(':')[2]}", World)


def world_type(name: str) -> type[World]:
    if name in _given:
        return _given[name]
    if name not in BUILT_IN and not is_reference(name):
        raise InputError(f"{unknown('world', name, BUILT_IN)} (your own is given as file.py:Class)")
    return load_reference(BUILT_IN.get(name, name), World)
