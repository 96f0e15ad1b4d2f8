"""Numba's cache on disk, kept fresh by a fingerprint of all that a kernel uses.

Numba looks only at a kernel's own file, and so keeps stale code when a function or constant that it imports changes.
"""

from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from numba.core import types
from numba.core.caching import FunctionCache, IndexDataCacheFile

from muster.kernels.fingerprint import fingerprint
from muster.progress import notice

PACKAGES = Path(__file__).parents[2]  # the folder that holds `muster`


class _FingerprintCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        del self._cache_file

    @cached_property
    def _cache_file(self) -> IndexDataCacheFile:
        """It is opened at the first call, when all that the kernel names has been defined."""
        return IndexDataCacheFile(self._cache_path, self._impl.filename_base, fingerprint(self._py_func))

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), _field_names(signature)


def _field_names(kinds: Any) -> tuple[Any, ...]:
    """Numba tells named tuples apart by their classes, and would not notice that two fields have changed places."""
    tuples = (kind for kind in kinds if isinstance(kind, types.BaseTuple))
    return tuple((getattr(kind, "fields", ()), _field_names(kind)) for kind in tuples)


def cached(dispatcher: Any) -> Any:
    """Numba caches beside the source or else in the user's home. If it can write to neither, nothing is saved."""
    try:
        dispatcher._cache = _FingerprintCache(dispatcher.py_func)
    except RuntimeError:
        _say_that_nothing_is_saved()
    return dispatcher


@cache
def _say_that_nothing_is_saved() -> None:
    notice("Kernels are compiled anew on each run, since they cannot be saved. Set NUMBA_CACHE_DIR to a folder.")
