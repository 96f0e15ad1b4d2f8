"""The nodes that a robot on a layout has yet to pass, by the path that a plan has given it."""

import math
from collections.abc import Sequence
from itertools import pairwise

from muster.arithmetic import is_late
from muster.problems.schedule.atlas import Atlas
from muster.problems.schedule.day.tracks import Track
from muster.problems.schedule.entries import ScheduleRobot
from muster.problems.schedule.lanes.layout import Stay


def nodes_ahead(
    atlas: Atlas, robot: ScheduleRobot, path: Sequence[Stay], track: Track, goal: str | None, start: float
) -> list[tuple[str, float]]:
    """Returns the nodes ahead, each with the time at which the robot was to set off for it.

    They end where the path is at `goal` at the planned `start` of the stop there. A robot that has left its path takes
    the quickest way.
    """
    assert atlas.layout
    here, goals = atlas.layout.nodes_at(track.place.label), atlas.layout.nodes_at(goal) if goal else ()
    visits = [step for step, stay in enumerate(path) if stay.node in here]
    passed = [step for step in visits if not is_late(path[step].arrive, track.since)]
    for first in [*reversed(passed), *visits]:
        stays = enumerate(path[first:], first)
        ends = (step for step, stay in stays if stay.node in goals and not is_late(start, _leaves(stay)))
        last = next(ends, None) if goal else len(path) - 1
        if last is not None and all(atlas.layout.has(stay.node) for stay in path[first : last + 1]):
            return [(ahead.node, _leaves(stay)) for stay, ahead in pairwise(path[first : last + 1])]
    nodes = atlas.lanes_of(robot).nodes_on_the_way(track.place.label, goal) if goal else []
    return [(node, 0.0) for node in nodes]


def _leaves(stay: Stay) -> float:
    return math.inf if stay.leave is None else stay.leave
