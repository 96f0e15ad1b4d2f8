"""The method `replan` on a layout: it plays a day without surprises, and returns the plan that was driven."""

from muster.dispatch.deciders.outlook import Decider
from muster.dispatch.dispatcher import DayDispatcher
from muster.files.errors import InputError
from muster.methods.method import Solved
from muster.problems.schedule.checker import check
from muster.problems.schedule.history import History
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.scenario import ScheduleScenario, features_of
from muster.problems.schedule.timetable import Timetable
from muster.problems.schedule.visits import Visit
from muster.simulation.fleet import Fleet
from muster.simulation.lanes import LaneRobot
from muster.simulation.misbehaviour import Misbehaviour
from muster.simulation.rehearsal import Rehearser

# Traffic could make a fleet break any other rule, and the result has to be a legal plan.
RULES = "skills eligibility durations windows appointments lags pins prizes pairs ties resources setups lanes"
ON_LANES = features_of(RULES.split()) | {
    *("robots.available_from", "robots.capacity", "tasks.pickup", "tasks.known_at", "tasks.takes"),
    *("tasks.due", "tasks.weight"),
}
NEVER = 1e12  # a time between readings that is so long that none is repeated


def play_on_lanes(scenario: ScheduleScenario, decider: Decider, label: str) -> Solved:
    conduct, dispatcher = Misbehaviour(every=NEVER), DayDispatcher(scenario, decider)
    fleet = Fleet(scenario, conduct)
    rehearsal = Rehearser(fleet, conduct, dispatcher.answer, lambda: None).play()
    routes: dict[str, list[Visit]] = {name: [] for name in fleet.robots}
    for task, work in fleet.floor.work.items():
        for robot in work.team:
            routes[robot.name].append(Visit(task=task, start=work.start))
    paths = {name: robot.whole_path() for name, robot in fleet.robots.items() if isinstance(robot, LaneRobot)}
    plan = SchedulePlan(routes=routes, paths=paths, unassigned=rehearsal.unassigned)
    if problems := (*rehearsal.stuck, *check(scenario, plan).problems):
        raise InputError(f"{scenario.name}: the day gives no legal plan, since {problems[0]}; try `muster simulate`")
    times = Timetable(History(scenario, plan))
    labels = {"world": "schedule", "scenario": scenario.name, "method": label, "working_day": True}
    plan = plan.model_copy(update=labels | times.metrics() | times.fields())
    return Solved(times.metrics(), plan, rehearsal.lines)
