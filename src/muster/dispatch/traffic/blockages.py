"""The places that robots cannot get to, while a robot or a lane is out or because two can never pass each other."""

import math
from collections.abc import Mapping

from muster.problems.schedule.past import Past

Blocked = dict[tuple[str, str], str]  # the words for each robot and position


def standing_for_good(past: Past) -> list[str]:
    return [name for name in past.states if past.day.tracks[name].is_out_for_good]


def cut_off(past: Past, holds: Mapping[str, tuple[str, ...]]) -> Blocked:
    """By what is out until further notice. Takes the nodes that each robot holds."""
    assert past.atlas.layout
    network, out = past.atlas.layout.network, standing_for_good(past)
    lanes = [ends for ends, until in past.day.closed_lanes.items() if until == math.inf]
    if not (out or lanes):
        return {}
    nodes, roads = (
        [network.targets[node] for name in out for node in holds[name]],
        [network.road_between(*ends) for ends in lanes],
    )
    causes = [f"{name!r} is out at {holds[name][0]!r}" for name in out]
    causes += [f"the lane between {one!r} and {other!r} is out" for one, other in lanes]
    positions, blocked = {str(task.position) for task in past.day.open.values()}, Blocked()
    for name in (name for name in past.states if name not in out):
        ways = past.atlas.lanes_of(past.states[name].robot)
        reached = ways.reached_from([network.targets[holds[name][-1]]], nodes, roads)
        for position in (each for each in positions if reached.isdisjoint(network.members[network.targets[each]])):
            blocked[name, position] = f"no way leads to {position!r} while {' and '.join(causes[:3])}"
    return blocked
