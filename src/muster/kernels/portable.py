"""The kernels that are compiled when the package is built, and the processors that they run on."""

import os
import platform
from functools import cache
from pathlib import Path

import numba
from llvmlite import binding

FOLDER = Path(__file__).with_name("built")
BUILDING = "MUSTER_BUILDS_KERNELS"  # in the environment of the processes that fill that folder

IS_X86 = platform.machine().lower() in ("x86_64", "amd64")
# That level has AVX2, as nearly every such processor since 2015 does.
PROCESSOR = "x86-64-v3" if IS_X86 else "generic"
FEATURES = ("avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe") if IS_X86 else ()
LEVEL = platform.machine(), PROCESSOR
ENVIRONMENT = {BUILDING: "1", "NUMBA_CPU_NAME": PROCESSOR, "NUMBA_CPU_FEATURES": ""}


def is_being_built() -> bool:
    return BUILDING in os.environ


def runs_here() -> bool:
    return all(map(binding.get_host_cpu_features().get, FEATURES)) if FEATURES else True


@cache
def fits() -> bool:
    """Whoever names a processor to Numba gets code for that one."""
    return is_being_built() or (numba.config.CPU_NAME is None and runs_here())  # type: ignore[attr-defined]
