"""The decorators that compile kernels, and small kernels for random numbers and feature columns."""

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
STRIDE = np.uint64(0x9E3779B97F4A7C15)  # the increment of SplitMix64
PATH_DECAY = 0.67  # the factor by which a path in an image fades from each cell to the next

ARITHMETIC: dict[str, Any] = {"error_model": "numpy"}
INNER: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False, **ARITHMETIC}

Function = TypeVar("Function", bound=Callable[..., Any])
Record = Any  # one element of a structured array, whose fields compiled code reads as attributes


# Casts for use in kernels. Numba turns arithmetic on a signed and an unsigned integer into a float, and it checks every
# signed index for being negative.
signed: Any = np.int64
unsigned: Any = np.uint32


def compiled(function: Function, **options: Any) -> Function:
    """Compiles on first use, caches on disk, and releases the GIL so that threads run side by side."""
    options |= {"nogil": True, "no_cfunc_wrapper": True, **ARITHMETIC}
    return cast(Function, cached(numba.njit(**options)(function)))


def kernel(function: Function) -> Function:
    """Compiles like `compiled`, for code that allocates nothing: passing arrays then costs no reference counting."""
    return compiled(function, forceinline=True, _nrt=False)


def entry(function: Function) -> Function:
    """Compiles like `kernel`, for a long function, which is called and not inlined."""
    return compiled(function, _nrt=False, pipeline_class=Finisher)


def inner(function: Function) -> Function:
    """Compiles like `kernel`, for code that only kernels call. Without a Python wrapper it compiles much faster."""
    return cast(Function, linked(function, forceinline=True, **INNER))


def routine(function: Function) -> Function:
    """Compiles like `entry`, for code that only kernels call."""
    return cast(Function, linked(function, forceinline=False, **INNER))


def records(**fields: Any) -> np.dtype:
    """Returns the dtype of an aligned structured array with these fields."""
    return np.dtype(list(fields.items()), align=True)


event.register("numba:compile", CompileReport())


@kernel
def scramble(bits: np.uint64) -> np.uint64:
    """Applies the SplitMix64 finaliser."""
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
    """Draws the next number in [0, 1) from a SplitMix64 stream, whose state is the one uint64 in `stream`."""
    stream[0] += STRIDE
    return (scramble(stream[0]) >> np.uint64(11)) * 2.0**-53


@kernel
def between(stream: Array, low: float, high: float) -> float:
    """Draws a number uniformly from [`low`, `high`)."""
    return low + (high - low) * uniform(stream)


@kernel
def log_uniform(stream: Array, low: float, high: float) -> float:
    """Draws a number between `low` and `high`, uniformly in its logarithm."""
    return low * (high / low) ** uniform(stream)


@kernel
def randint(stream: Array, low: int, high: int) -> int:
    """Draws an integer from `low` to `high`, both included."""
    return low + int((high - low + 1) * uniform(stream))


@kernel
def distance(a: Record, b: Record) -> float:
    return np.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2)


@kernel
def put(row: Array, at: int, values: tuple[float, ...]) -> int:
    """Writes columns from `at` on, and returns the index after them."""
    for offset in range(len(values)):
        row[np.uint64(at + offset)] = values[offset]  # an unsigned index is not checked for being negative
    return at + len(values)


@kernel
def fmin(a: float, b: float) -> float:
    """Returns the smaller number in one instruction, where `min` takes several to handle NaN."""
    return a if a < b else b


@kernel
def fmax(a: float, b: float) -> float:
    return a if a > b else b


@kernel
def cap(value: float) -> float:
    """Clips a feature to the range from -CEILING to CEILING."""
    return fmax(fmin(value, CEILING), -CEILING)


@kernel
def flag(condition: bool) -> float:
    return 1.0 if condition else 0.0
