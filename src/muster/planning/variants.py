"""Problems that differ from another in one respect."""

from typing import Any

import numpy as np

from muster.planning.draft import Draft
from muster.planning.problem import Lists, Problem


def pinned_to(problem: Problem, teams: list[list[int]]) -> Problem:
    """The same problem, in which a task that has no pin yet chooses among these robots alone."""
    teams = [problem.pinned.at(task) or team for task, team in enumerate(teams)]
    return frozen(problem._replace(pinned=robot_lists(teams, len(problem.stops))))


def with_seats_for(problem: Problem, draft: Draft) -> Problem:
    """The same problem, with room for teams as large as the draft's."""
    stops, count = problem.stops.copy(), len(problem.tasks)
    stops["seats"][:count] = np.maximum(problem.tasks["seats"], [len(team) for team in draft.teams(count)])
    stops["first_seat"] = stops["seats"].cumsum() - stops["seats"]
    return frozen(problem._replace(stops=stops, tasks=stops[:count]))


def ending_by(problem: Problem, time: float) -> Problem:
    """The same problem, in which no robot that works is home later than this."""
    stops, robots = problem.stops.copy(), len(problem.robots)
    ends = stops["deadline"][-robots:]
    # A robot that is not there until later can stay unused.
    ends[:] = np.minimum(ends, np.maximum(time + 1e-12 * (abs(time) + problem.units.time), problem.robots["available"]))
    return frozen(problem._replace(stops=stops, tasks=stops[: len(problem.tasks)]))


def robot_lists(teams: list[list[int]], stops: int) -> Lists:
    owners = np.repeat(np.arange(len(teams)), [len(team) for team in teams])
    return Lists.of(np.array([robot for team in teams for robot in team], np.uint32), owners, stops)


def frozen(whole: Any) -> Any:
    """Makes every array in some nested tuples read-only."""
    if isinstance(whole, np.ndarray):
        whole.flags.writeable = False
    for part in whole if isinstance(whole, tuple) else ():
        frozen(part)
    return whole
