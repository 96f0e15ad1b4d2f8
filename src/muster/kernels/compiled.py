"""What every compiled kernel shares: decorators, random streams and column writing."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from muster.arithmetic import Array
from muster.kernels.cache import cached
from muster.kernels.linking import Finisher, linked
from muster.kernels.report import CompileReport

# Features are cut off here, so that an outlier cannot swamp a network.
CEILING = 8.0
STRIDE = np.uint64(0x9E3779B97F4A7C15)  # of SplitMix64
FADING = 0.67  # of a drawn path, from each cell to the next

ARITHMETIC: dict[str, Any] = {"error_model": "numpy"}
INNER: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False, **ARITHMETIC}

Function = TypeVar("Function", bound=Callable[..., Any])
Record = Any  # one element of a structured array, whose fields compiled code reads as attributes


# Numba makes a float of a signed and an unsigned number, and checks signed indices for counting backwards.
signed: Any = np.int64
unsigned: Any = np.uint32


def compiled(function: Function, **options: Any) -> Function:
    """Compiles on first use, caches on disk, and releases the GIL so that threads run side by side."""
    options |= {"nogil": True, "no_cfunc_wrapper": True, **ARITHMETIC}
    return cast(Function, cached(numba.njit(**options)(function)))


def kernel(function: Function) -> Function:
    """As `compiled`, for code that allocates nothing: passing arrays then costs no reference counting."""
    return compiled(function, forceinline=True, _nrt=False)


def entry(function: Function) -> Function:
    """As `kernel`, for a long function, which is called and not copied into its callers."""
    return compiled(function, _nrt=False, pipeline_class=Finisher)


def inner(function: Function) -> Function:
    """As `kernel`, for code that only other kernels call. Without a way in from Python it compiles much faster."""
    return cast(Function, linked(function, forceinline=True, **INNER))


def routine(function: Function) -> Function:
    """As `entry`, for code that only other kernels call."""
    return cast(Function, linked(function, forceinline=False, **INNER))


def records(**fields: Any) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


event.register("numba:compile", CompileReport())


@kernel
def scramble(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@compiled
def mix_keys(keys: Array, salts: Array) -> Array:
    mixed = keys + (salts + np.uint64(1)) * STRIDE
    for index, bits in enumerate(mixed):
        mixed[index] = scramble(bits)
    return mixed


@kernel
def uniform(stream: Array) -> float:
    """The next number in [0, 1) of a SplitMix64 stream, whose state is the one uint64 in `stream`."""
    stream[0] += STRIDE
    return (scramble(stream[0]) >> np.uint64(11)) * 2.0**-53


@kernel
def between(stream: Array, low: float, high: float) -> float:
    return low + (high - low) * uniform(stream)


@kernel
def scale_between(stream: Array, low: float, high: float) -> float:
    """Uniform in the logarithm."""
    return low * (high / low) ** uniform(stream)


@kernel
def whole(stream: Array, low: int, high: int) -> int:
    """A whole number from `low` to `high`, both included."""
    return low + int((high - low + 1) * uniform(stream))


@kernel
def distance(a: Record, b: Record) -> float:
    return np.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2)


@kernel
def put(row: Array, at: int, values: tuple[float, ...]) -> int:
    """Writes columns from `at` on, and returns the index after them."""
    for offset in range(len(values)):
        row[np.uint64(at + offset)] = values[offset]  # unsigned, so that it is not checked for counting backwards
    return at + len(values)


@kernel
def fmin(a: float, b: float) -> float:
    """One instruction, where `min` takes several to handle NaN."""
    return a if a < b else b


@kernel
def fmax(a: float, b: float) -> float:
    return a if a > b else b


@kernel
def cap(value: float) -> float:
    return fmax(fmin(value, CEILING), -CEILING)


@kernel
def flag(condition: bool) -> float:
    return 1.0 if condition else 0.0
