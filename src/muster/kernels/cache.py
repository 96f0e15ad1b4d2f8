"""Numba's cache on disk, kept fresh by the source of all that a kernel may use.

Numba looks only at a kernel's own file, and so keeps stale code when a function or constant that it imports changes.
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile

from muster.progress import notice

PACKAGES = Path(__file__).parents[2]  # the folder that holds `muster`
IMPORT = re.compile(r"^from (muster[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


class _SourceCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = source_digest(Path(function.__code__.co_filename))
        self._cache_file = IndexDataCacheFile(self._cache_path, self._impl.filename_base, stamp)


def cached(dispatcher: Any) -> Any:
    """Numba caches beside the source or else in the user's home. If it can write to neither, nothing is saved."""
    try:
        dispatcher._cache = _SourceCache(dispatcher.py_func)
    except RuntimeError:
        _say_that_nothing_is_saved()
    return dispatcher


@cache
def _say_that_nothing_is_saved() -> None:
    notice("Kernels are compiled anew on each run, since they cannot be saved. Set NUMBA_CACHE_DIR to a folder.")


@cache
def source_digest(path: Path) -> str:
    """Of a module, and of every module of Muster that it imports, however indirectly."""
    found, waiting = {path}, [path]
    while waiting:
        new = set(_imports(waiting.pop())) - found
        found |= new
        waiting += new
    return hashlib.sha256("".join(map(_source, sorted(found))).encode()).hexdigest()


@cache
def _source(path: Path) -> str:
    return path.read_text(encoding="utf-8")


@cache
def _imports(path: Path) -> list[Path]:
    def candidates() -> Iterator[Path]:
        for module, names in IMPORT.findall(_source(path)):
            home = PACKAGES.joinpath(*module.split("."))
            yield home.with_suffix(".py")
            yield from (home / f"{name}.py" for name in re.findall(r"\w+", names) if home.is_dir())

    return [candidate for candidate in candidates() if candidate.is_file()]
