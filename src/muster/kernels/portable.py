"""The kernels that are compiled when the package is built, and the processors that they run on."""

import os
import platform
from functools import cache
from pathlib import Path

import numba
from llvmlite import binding

FOLDER = Path(__file__).with_name("built")
BUILDING = "MUSTER_BUILDS_KERNELS"  # the environment variable that is set in the processes that fill FOLDER

IS_X86 = platform.machine().lower() in ("x86_64", "amd64")
# The level x86-64-v3 includes AVX2, which nearly every x86 processor since 2015 has.
PROCESSOR = "x86-64-v3" if IS_X86 else "generic"
FEATURES = ("avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe") if IS_X86 else ()
LEVEL = platform.machine(), PROCESSOR
ENVIRONMENT = {BUILDING: "1", "NUMBA_CPU_NAME": PROCESSOR, "NUMBA_CPU_FEATURES": ""}


def is_being_built() -> bool:
    return BUILDING in os.environ


def runs_here() -> bool:
    """Says whether this processor has all the features that the built kernels use."""
    return all(map(binding.get_host_cpu_features().get, FEATURES)) if FEATURES else True


@cache
def fits() -> bool:
    """Says whether to use the built kernels. A user who names a processor to Numba gets code for that one instead."""
    return is_being_built() or (numba.config.CPU_NAME is None and runs_here())  # type: ignore[attr-defined]
