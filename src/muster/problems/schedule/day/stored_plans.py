"""Recovers the events, the orders and the state of a day from a stored plan."""

from muster.migration import events_from_routes
from muster.problems.schedule.atlas import Atlas
from muster.problems.schedule.day.corrections import Record
from muster.problems.schedule.day.effects import apply
from muster.problems.schedule.day.events import Event, in_order
from muster.problems.schedule.day.orders import Order
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.entries import ScheduleRobot, ScheduleTask
from muster.problems.schedule.fields import Position
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.visits import Visit


def events_of(scenario: ScheduleScenario, plan: SchedulePlan) -> list[Event]:
    """Returns a plan's events in order, without those that an edit of the scenario has made pointless."""
    if plan.now is None:
        return []
    events = list(plan.events)
    if not events:
        durations = {task.name: task.duration for task in scenario.tasks}
        events = in_order(map(Event.model_validate, events_from_routes(plan.model_dump(), durations)))
    tasks = {task.name for task in scenario.tasks}
    breaks = {
        robot.name: {pause.name for shift in robot.in_each_shift for pause in shift.breaks} for robot in scenario.robots
    }

    def is_pointless(event: Event) -> bool:
        is_a_lost_break = event.break_ and event.break_ not in breaks.get(event.team[0], [event.break_])
        is_in_the_scenario = event.event == "added" and (event.task_name in tasks or event.robot_name in breaks)
        return bool(is_a_lost_break or is_in_the_scenario)

    return [event for event in events if not is_pointless(event)]


def as_played(event: Event) -> Event:
    """Marks an inferred event as `played`. No order would give it again, so it stays until a report overtakes it."""
    return event.model_copy(update={"played": True}) if event.inferred else event


def orders_in(plan: SchedulePlan, played: bool = False) -> list[Order]:
    """Returns what a plan tells each robot from its `now` on."""
    now = plan.now or 0.0
    ahead = {
        robot: tuple(entry for entry in route if entry.start is None or entry.start >= now)
        for robot, route in plan.routes.items()
    }
    return [
        Order(time=now, robot=robot, route=route, path=plan.paths.get(robot, ()), played=played)
        for robot, route in ahead.items()
    ]


def records_of(scenario: ScheduleScenario, plan: SchedulePlan) -> list[Record]:
    """Returns a plan's events and orders, without the events that can be inferred again from the orders."""
    events = events_of(scenario, plan)
    events = [each for each in events if each.played or not each.inferred] if plan.orders else [*map(as_played, events)]
    return [*events, *plan.orders, *orders_in(plan)]


def blank_day(scenario: ScheduleScenario, plan: SchedulePlan, knows_its_routes: bool = False) -> DayState:
    """Returns the state before any event.

    It also knows the tasks and robots that the scenario has lost, if the plan's events name them or, with
    `knows_its_routes`, its routes do.
    """
    added = {event.task_name for event in plan.events if event.event == "added"}
    named = {event.task for event in plan.events if isinstance(event.task, str)}
    named |= {*plan.teams(), *plan.unassigned} if knows_its_routes else set()
    gone = named - added - {task.name for task in scenario.tasks}
    joined = {
        each.name for event in plan.events if isinstance(event.robot, ScheduleRobot) for each in event.robot.robots()
    }
    robots = [*plan.routes, *(robot for event in plan.events for robot in event.team)]
    robots = [name for name in robots if name not in joined]
    return DayState(
        scenario,
        _stand_ins(scenario, plan, gone),
        dict.fromkeys(robots if plan.now is not None or knows_its_routes else ()),
    )


def day_of(scenario: ScheduleScenario, plan: SchedulePlan) -> DayState:
    """Returns the state after a plan's events. Raises `InputError` if they cannot be true."""
    day = blank_day(scenario, plan)
    for event in events_of(scenario, plan):
        apply(day, event)
    return day


def known_position(scenario: ScheduleScenario, plan: SchedulePlan, name: str) -> Position | None:
    """Returns where a task was that the scenario no longer has: by the plan, or at a place of the same name."""
    matrices = Atlas(scenario).matrices.values()
    position = plan.places.get(name, name)
    is_a_node = scenario.layout and isinstance(position, str) and scenario.layout.has(position)
    is_known = (
        is_a_node
        or position in scenario.places
        or any(position in matrix for matrix in matrices if isinstance(position, str))
    )
    return position if is_known or not isinstance(position, str) else None


def _stand_ins(scenario: ScheduleScenario, plan: SchedulePlan, names: set[str]) -> dict[str, ScheduleTask]:
    """Makes up the tasks that the scenario has lost.

    One whose place is unknown is put where its first robot was before.
    """
    if not names:
        return {}
    positions = {task.name: task.end or task.position for task in scenario.tasks}
    homes = {robot.name: robot.position for robot in scenario.robots}
    stand_ins = {}
    for robot, route in plan.routes.items():
        position = homes.get(robot, scenario.robots[0].position)
        for visit in (each for each in route if isinstance(each, Visit)):
            if visit.task in names and visit.task not in stand_ins:
                duration = max((visit.finish or 0) - (visit.start or 0), 0)
                site = known_position(scenario, plan, visit.task) or position
                end = plan.places.get(f"{visit.task}:end")
                stand_ins[visit.task] = ScheduleTask(name=visit.task, position=site, end=end, duration=duration)
                positions[visit.task] = end or site
            position = positions.get(visit.task) or position
    for name in sorted(names - stand_ins.keys()):
        site = known_position(scenario, plan, name) or scenario.robots[0].position
        stand_ins[name] = ScheduleTask(name=name, position=site, duration=0)
    return stand_ins
