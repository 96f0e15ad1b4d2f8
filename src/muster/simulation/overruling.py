"""People overrule a simulated fleet: what they record on the board becomes true of it."""

from collections.abc import Mapping, Sequence

from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.lanes.layout import Stay
from muster.problems.schedule.rules.loads import Amounts
from muster.problems.schedule.travel import Place
from muster.simulation.fleet import Fleet
from muster.simulation.floor import Work
from muster.simulation.lanes import LaneRobot
from muster.simulation.robot import Activity, Robot


def restate(fleet: Fleet, task: ScheduleTask) -> None:
    """Adds or replaces a task. If its stated duration is unchanged, it keeps the true one that the scenario hides."""
    old = fleet.floor.tasks.get(task.name)
    is_as_long = old and old.duration == task.duration
    fleet.floor.tasks[task.name] = task.model_copy(update={"takes": old.takes}) if old and is_as_long else task
    fleet.future.factors.setdefault(task.name, 1.0)
    fleet.floor.awaited.add(task.delivers)


def undo_work(fleet: Fleet, name: str) -> None:
    fleet.floor.work.pop(name, None)
    for robot in work.team if (work := fleet.floor.under_way.pop(name, None)) else ():
        robot.activity = None


def put_to_work(fleet: Fleet, name: str, names: Sequence[str], start: float, finish: float, is_done: bool) -> None:
    """Makes a task begun or done by this team.

    The team is put there at once, unless it is on lanes or was done before.
    """
    task, team = fleet.floor.tasks[name], [fleet.robots[each] for each in names if each in fleet.robots]
    was_done = name in fleet.floor.work and fleet.floor.work[name].is_done
    undo_work(fleet, name)
    fleet.floor.work[name] = Work(team, start, finish, is_done)
    for robot in () if was_done and is_done else team:
        if not isinstance(robot, LaneRobot):
            robot.place, robot.leg = fleet.atlas.exit(task) if is_done else fleet.atlas.site(task), None
        if not is_done:
            if robot.activity and robot.activity.sort == "task":
                undo_work(fleet, robot.activity.name)
            robot.activity, robot.stop = Activity("task", name, start, finish), None
    if not is_done:
        fleet.floor.under_way[name] = fleet.floor.work[name]


def load(robot: Robot, goods: Mapping[str, Amounts], stock: Amounts | None) -> None:
    robot.goods, robot.stock = dict(goods), None if stock is None else dict(stock)


def put(robot: Robot, place: Place, charge: float) -> None:
    robot.place, robot.leg, robot.charge = place, None, charge
    if isinstance(robot, LaneRobot):
        robot.stays = [Stay(place.label, 0.0)]
