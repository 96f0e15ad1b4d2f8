"""The cache of machine code: in the package, if it was built with kernels, and else in Numba's folder for caches.

Each kernel has a file for each signature. The file's name holds a fingerprint of all that the kernel uses. Numba's own
cache looks only at a kernel's source file, so it keeps stale code when an imported function or constant changes.
"""

import pickle
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import types
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from muster.files.writing import write_atomic
from muster.kernels import portable
from muster.kernels.fingerprint import digest, fingerprint
from muster.progress import notice

PACKAGES = Path(__file__).parents[2]  # the folder that holds `muster`
DIGITS = 12  # the length of each digest in a file's name


class _KernelCache(NullCache):
    def __init__(self, function: Any) -> None:
        self.function = function
        self.name = f"{function.__module__}.{function.__name__}.{sys.implementation.cache_tag}"
        self.folder = portable.FOLDER if portable.is_being_built() else _own_folder(function)

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        files = [portable.FOLDER / self._file_name(signature, portable.LEVEL)] if portable.fits() else []
        if self.folder and not portable.is_being_built():
            files.append(self.folder / self._file_name(signature, context.codegen().magic_tuple()))
        for file in files:
            if file.exists():
                return CompileResult._rebuild(context, *pickle.loads(file.read_bytes()))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if self.folder is None:
            _say_that_nothing_is_saved()
            return
        processor = portable.LEVEL if portable.is_being_built() else result.codegen.magic_tuple()
        for stale in set(self.folder.glob(f"{self.name}-*.kernel")) - set(self.folder.glob(f"{self._stem}-*.kernel")):
            stale.unlink(missing_ok=True)
        write_atomic(self.folder / self._file_name(signature, processor), dumps(result._reduce()))

    @property
    def _stem(self) -> str:
        """The start of the kernel's file names. It is worked out late, once all that the kernel uses is defined."""
        return f"{self.name}-{fingerprint(self.function)[:DIGITS]}"

    def _file_name(self, signature: Any, processor: Any) -> str:
        circumstances = digest(*map(_describe, signature), numba.__version__, sys.platform, str(processor))
        return f"{self._stem}-{circumstances[:DIGITS]}.kernel"


@cache
def _describe(kind: Any) -> str:
    """Describes a Numba type with all its fields. Numba's own name would not show that two have changed places."""
    if isinstance(kind, types.BaseTuple):
        names = getattr(kind, "instance_class", tuple), getattr(kind, "fields", ())
        return f"{names} {[*map(_describe, kind.types)]}"  # type: ignore[attr-defined]
    fields = {name: _describe(each) for name, each in getattr(kind, "kinds", {}).items()}
    return digest(kind.name, str(fields))


def _own_folder(function: Any) -> Path | None:
    """Returns the cache folder: beside the source, or else in the user's home, or None if neither is writable."""
    try:
        return Path(CompileResultCacheImpl(function).locator.get_cache_path())
    except RuntimeError:
        return None


def cached(dispatcher: Any) -> Any:
    """Makes a Numba dispatcher use this cache."""
    dispatcher._cache = _KernelCache(dispatcher.py_func)
    return dispatcher


@cache
def _say_that_nothing_is_saved() -> None:
    notice("Kernels are compiled anew on each run, since they cannot be saved. Set NUMBA_CACHE_DIR to a folder.")
