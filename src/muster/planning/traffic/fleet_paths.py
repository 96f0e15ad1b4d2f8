"""Sets up the traffic of a day's robots from its history, for a plan and for a live day alike."""

from collections.abc import Iterable, Sequence

from muster.planning.traffic.paths import Paths
from muster.problems.schedule.history import History


def empty_paths(past: History, nodes: Iterable[str], seed: int, reusable: Paths | None = None) -> Paths:
    """Returns paths on which each robot only stands at its node. They may reuse the arrays of older paths."""
    assert past.atlas.layout
    network = past.atlas.layout.network
    robots = [state.robot for state in past.states.values()]
    lanes = [past.atlas.lanes_of(robot) for robot in robots]
    starts = [network.targets[node] for node in nodes]
    return Paths(network, robots, lanes, starts, past.scenario.following, seed, reusable)


def homes_of(past: History) -> list[Sequence[int]]:
    """Returns the nodes at which each robot may end its day. There are none if it may end anywhere."""
    assert past.atlas.layout
    network = past.atlas.layout.network
    return [network.members[network.targets[state.end.label]] if state.end else [] for state in past.states.values()]
