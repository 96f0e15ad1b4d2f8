"""A digest of all that goes into a kernel's machine code: its own code, the kernels that it calls, and their constants.

Comments, the text of docstrings and plain Python around the kernels are not in it, so editing those compiles nothing
again. The files of the TOOLCHAIN are the exception: any edit to one of them makes every kernel stale.
"""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np
from numba.core.dispatcher import Dispatcher

Function = Callable[..., Any]
TOOLCHAIN = ("apart.py", "compiled.py", "linking.py", "structs.py")  # the files that decide how kernels are compiled


@cache
def fingerprint(function: Function) -> str:
    reached = [function]
    for each in reached:
        reached += [called for called in _contents(each)[1] if called not in reached]
    return digest(_toolchain(), *(_contents(each)[0] for each in reached))


@cache
def _toolchain() -> str:
    return digest(*(Path(__file__).with_name(name).read_text(encoding="utf-8") for name in TOOLCHAIN))


def digest(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


@cache
def _contents(function: Function) -> tuple[str, list[Function]]:
    """Returns the digest of one function with the constants that it reads, and the kernels that it calls."""
    codes = list(_with_nested(function.__code__))
    names = list(dict.fromkeys(name for code in codes for name in code.co_names))
    values = [*_named_in(function.__globals__, names), *(function.__defaults__ or ())]
    values += [cell.cell_contents for cell in function.__closure__ or ()]
    constants = [each for code in codes for each in code.co_consts if each is not function.__doc__]
    parts = [code.co_code.hex() for code in codes] + names + [_describe(each) for each in (*constants, *values)]
    return digest(*parts), list(dict.fromkeys(each.py_func for each in values if isinstance(each, Dispatcher)))


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


def _named_in(namespace: dict[str, Any], names: list[str]) -> Iterator[Any]:
    """Yields the globals of these names, and what Muster's modules among them hold under such a name.

    Other libraries are not looked into. Numba's version is part of the name of a cached file instead.
    """
    namespaces = [namespace]
    for each in namespaces:
        for value in (each[name] for name in names if name in each):
            if not isinstance(value, ModuleType):
                yield value
            elif _is_own(value) and not any(vars(value) is seen for seen in namespaces):
                namespaces.append(vars(value))


def _is_own(module: ModuleType) -> bool:
    return module.__name__.partition(".")[0] == "muster"


def _describe(value: Any) -> str:
    """Describes a value without memory addresses, so that the text is the same in every process."""
    if isinstance(value, Dispatcher):
        return f"{value.py_func.__module__}.{value.py_func.__qualname__} {sorted(value.targetoptions.items())}"
    if isinstance(value, np.ndarray):
        return f"{value.dtype} {value.shape} {value.tobytes().hex()}"
    if isinstance(value, tuple):
        return f"{getattr(value, '_fields', '')} {[*map(_describe, value)]}"
    if isinstance(value, frozenset):
        return str(sorted(map(_describe, value)))
    if inspect.isclass(value):
        return f"{value.__qualname__} {getattr(value, '_fields', '')} {getattr(value, '_field_defaults', '')}"
    if isinstance(value, int | float | str | np.generic | np.dtype | None):
        return repr(value)
    return getattr(value, "__qualname__", type(value).__qualname__)
