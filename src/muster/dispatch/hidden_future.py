"""Keeps a scenario's hidden future from the dispatcher. Each hidden task comes in as an event at its time."""

from muster.problems.schedule.day.events import Event
from muster.problems.schedule.scenario import ScheduleScenario

LAST_ERA = 2**31  # an era whose events no correction of the clock can void


def without_its_future(scenario: ScheduleScenario, now: float) -> tuple[ScheduleScenario, list[Event]]:
    """Returns the scenario as it is known at `now`, and an `added` event for each task that comes in later."""
    times = _arrival_times(scenario) if any(task.known_at > now for task in scenario.tasks) else {}
    known = [task.as_it_is_known() for task in scenario.tasks if times.get(task.name, now) <= now]
    arrivals = [
        Event(time=times[task.name], event="added", task=task.as_it_is_known(), inferred=True, era=LAST_ERA)
        for task in scenario.tasks
        if times.get(task.name, now) > now
    ]
    robots = (robot.model_copy(update={"outages": ()}) if robot.outages else robot for robot in scenario.robots)
    return scenario.with_tasks(known).model_copy(update={"robots": tuple(robots)}), arrivals


def _arrival_times(scenario: ScheduleScenario) -> dict[str, float]:
    """Returns when each task comes in: never before its predecessors, or the task whose team it has to share."""
    times = {task.name: task.known_at for task in scenario.tasks}
    is_changing = True
    while is_changing:
        is_changing = False
        for task in (scenario.tasks[number] for number in scenario.task_order):
            latest = max(times[name] for name in (task.name, *task.predecessors, task.same_team_as or task.name))
            is_changing |= latest > times[task.name]
            times[task.name] = latest
    return times
