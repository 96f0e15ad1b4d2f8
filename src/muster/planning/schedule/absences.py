"""The robots and chargers that would be of use to a task, were they not out, flat or done for the day."""

import math
from collections.abc import Iterator

from muster.arithmetic import is_late
from muster.planning.schedule.roster import Roster
from muster.problems.schedule.entries import ScheduleRobot, ScheduleTask
from muster.problems.schedule.rules.loads import by_kind

MOST_NAMED = 3


def absences_for(roster: Roster, task: ScheduleTask) -> str:
    """Describes the absent robots and chargers that could have helped a task, or returns an empty string."""
    states = (state for state in roster.absentees if _is_of_use(state.robot, task))
    clauses = [*dict.fromkeys(clause for state in states for clause in _absence_of(roster, state.robot.name))]
    more = f", and {len(clauses) - MOST_NAMED} more are like that" if len(clauses) > MOST_NAMED else ""
    return ", and ".join(clauses[:MOST_NAMED]) + more


def _is_of_use(robot: ScheduleRobot, task: ScheduleTask) -> bool:
    if task.robots:
        return robot.name in task.robots
    has_a_skill = not task.needs or task.team_size > 1 or not robot.skills.keys().isdisjoint(task.needs)
    return task.admits(robot) and (has_a_skill or not by_kind(robot.capacity).keys().isdisjoint(task.goods))


def _absence_of(roster: Roster, name: str) -> Iterator[str]:
    past, state = roster.past, roster.past.states[name]
    at, back = past.units.exactly_at, past.day.tracks[name].back_at
    if is_late(back, past.plan.now or 0):
        yield f"{name!r} is out until " + ("further notice" if back == math.inf else at(back))
    elif name in roster.robot_numbers and not state.is_flat:
        pass
    elif state.is_retired:
        what = "overtime" if state.robot.max_overtime else "shift"
        yield f"the {what} of {name!r} ended at {at(state.robot.latest_end)}"
    elif state.is_flat:
        yield f"the battery of {name!r} is too flat to reach a charger"
    else:
        yield f"{name!r} {state.obstacle(past.units) or 'cannot charge in time for its way home'}"
    for charger in (each for each in past.scenario.chargers if each.serves(state.robot)):
        if past.day.back_in_service("charger", charger.name) > (past.plan.now or 0):
            yield f"the charger {charger.name!r} is out"
