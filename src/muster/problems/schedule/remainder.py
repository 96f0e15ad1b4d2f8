"""Turns what is left of a day into a scenario of its own, for a dispatching rule or a policy."""

from collections.abc import Sequence

from muster.arithmetic import meets
from muster.problems.schedule.entries import ScheduleRobot, ScheduleTask
from muster.problems.schedule.fields import Position
from muster.problems.schedule.history import History
from muster.problems.schedule.rules.lags import task_order
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.states import StartState
from muster.problems.schedule.travel import Place


def as_a_scenario(past: History, states: Sequence[StartState], tasks: Sequence[ScheduleTask]) -> ScheduleScenario:
    """Returns a scenario that starts from these states, without the tasks that the robots lack the skills for.

    The successors of those tasks are left out too.
    """
    robots = [_from_where_it_is(past, state) for state in states]
    names, kept = {task.name for task in tasks}, dict[str, ScheduleTask]()
    rest = []
    for task in tasks:
        after = tuple(name for name in task.predecessors if name in names)
        rest.append(task.model_copy(update={"after": after, "release": past.window(task)[0]}))
    for task in (rest[number] for number in task_order(rest)):
        has_a_team = all(
            meets(sum(robot.skills.get(skill, 0) for robot in robots), need) for skill, need in task.needs.items()
        )
        if has_a_team and all(name in kept for name in task.predecessors):
            kept[task.name] = task
    return past.day.scenario.with_tasks([*kept.values()]).model_copy(update={"robots": tuple(robots), "limit": None})


def _from_where_it_is(past: History, state: StartState) -> ScheduleRobot:
    def position(place: Place) -> Position | None:
        return past.atlas.position_of(state.robot, place)

    end = state.end and position(state.end)
    return state.robot.model_copy(update={"position": position(state.place), "end": end, "available_from": state.free})
