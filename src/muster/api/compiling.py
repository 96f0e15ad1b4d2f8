"""`compile`: the kernels, ahead of their first use."""

from __future__ import annotations


def compile(*, planning_only: bool = False, threads: int | None = None) -> None:
    """Compile any kernels that the installed ones do not cover, so that no later command waits for that.

    Args:
        planning_only: Leave out what only the grid world needs.
        threads: The default is every core.
    """
    from muster.api import warm_ups
    from muster.files.schema import checked
    from muster.kernels.ahead import in_helpers
    from muster.methods.options import Options

    wanted = [*warm_ups.FOR_PLANNING, *([] if planning_only else warm_ups.FOR_RESEARCH)]
    in_helpers(wanted, checked(Options, threads=threads).threads)
