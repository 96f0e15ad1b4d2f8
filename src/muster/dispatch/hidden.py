"""A dispatcher never sees the future that a scenario hides. Its hidden tasks come in at their times."""

from muster.problems.schedule.day.events import Event
from muster.problems.schedule.scenario import ScheduleScenario

LAST_ERA = 2**31  # no correction of the clock voids an event of this one


def without_its_future(scenario: ScheduleScenario, now: float) -> tuple[ScheduleScenario, list[Event]]:
    """The scenario as it is known then, and the coming in of its other tasks."""
    times = _times_of_coming(scenario) if any(task.known_at > now for task in scenario.tasks) else {}
    known = [task.as_it_is_known() for task in scenario.tasks if times.get(task.name, now) <= now]
    arrivals = [
        Event(time=times[task.name], event="added", task=task.as_it_is_known(), inferred=True, era=LAST_ERA)
        for task in scenario.tasks
        if times.get(task.name, now) > now
    ]
    robots = (robot.model_copy(update={"outages": ()}) if robot.outages else robot for robot in scenario.robots)
    return scenario.with_tasks(known).model_copy(update={"robots": tuple(robots)}), arrivals


def _times_of_coming(scenario: ScheduleScenario) -> dict[str, float]:
    """No task comes before those that it depends on. Two that are to have one team come together."""
    times = {task.name: task.known_at for task in scenario.tasks}
    is_changing = True
    while is_changing:
        is_changing = False
        for task in (scenario.tasks[number] for number in scenario.task_order):
            latest = max(times[name] for name in (task.name, *task.predecessors, task.same_team_as or task.name))
            is_changing |= latest > times[task.name]
            times[task.name] = latest
    return times
