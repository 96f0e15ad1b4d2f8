"""`compile`: compiles the Numba kernels ahead of their first use."""

from __future__ import annotations


def compile(*, planning_only: bool = False, threads: int | None = None) -> None:
    """Compile any kernels that the installation lacks, so that no later command has to wait for them.

    Args:
        planning_only: Whether to leave out the kernels that only the grid world and deliveries with a radio need.
        threads: The number of cores to compile on. The default is all of them.
    """
    from muster.api import warm_ups
    from muster.files.schema import checked
    from muster.kernels.precompiling import compile_in_subprocesses
    from muster.methods.options import Options

    wanted = [*warm_ups.FOR_PLANNING, *([] if planning_only else warm_ups.FOR_RESEARCH)]
    compile_in_subprocesses(wanted, checked(Options, threads=threads).threads)
