"""A scenario's layout as robots know it: in metres and seconds, on named maps."""

import math

from muster.files.errors import InputError
from muster.problems.measured import units_of
from muster.problems.schedule.entries import ScheduleRobot, ScheduleTask
from muster.problems.schedule.lanes.layout import Lane
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.vda5050 import Vda5050, require_one_action
from muster.service.vda5050.orders import Action, fresh_id

NOT_IN_A_TOPIC = "/+#"
PICK, DROP, PLAIN_WORK = "pick", "drop", "noop"


def seconds_in_a_unit(scenario: ScheduleScenario) -> float:
    """A scenario that names no unit of time and has no clock times counts in seconds, as the standard does."""
    units = units_of(scenario)
    return float(units.seconds) if units.time else 1.0


class Site:
    def __init__(self, scenario: ScheduleScenario) -> None:
        _require_drivable(scenario)
        assert scenario.layout
        self.layout = scenario.layout
        self.settings = scenario.vda5050 or Vda5050()
        self.metres = float(units_of(scenario).metres) if scenario.distance_unit else 1.0
        self.seconds = seconds_in_a_unit(scenario)
        self.points = {name: (x * self.metres, y * self.metres) for name, (x, y) in self.layout.nodes.items()}
        self.lanes: dict[tuple[str, str], list[Lane]] = {}  # the lanes by their ends, in each allowed direction
        for lane in self.layout.lanes:
            self.lanes.setdefault((lane.from_, lane.to), []).append(lane)
            if not lane.one_way:
                self.lanes.setdefault((lane.to, lane.from_), []).append(lane)

    def map_of(self, node: str, own_map: str) -> str:
        return self.layout.levels.get(node) or self.settings.map or own_map or "map"

    def orientation_at(self, node: str) -> float | None:
        angle = self.layout.orientations.get(node)
        return None if angle is None else math.remainder(angle, math.tau)

    def lane(self, robot: ScheduleRobot, origin: str, goal: str) -> Lane | None:
        """Returns the quickest lane between these two nodes that the robot may take."""

        def time_on(lane: Lane) -> float:
            length = lane.length or math.dist(self.layout.nodes[origin], self.layout.nodes[goal])
            return length / min(lane.speed_limit or math.inf, robot.speed)

        lanes = self.lanes.get((origin, goal), ())
        return min(
            (each for each in lanes if not each.allowed or robot.is_among(each.allowed)), key=time_on, default=None
        )

    def edge(self, robot: ScheduleRobot, origin: str, goal: str) -> tuple[str, float | None]:
        """Returns the `edgeId` of the robot's lane between these nodes, and its speed limit in m/s."""
        lane = self.lane(robot, origin, goal)
        assert lane
        return lane.name or f"{origin}-{goal}", lane.speed_limit and lane.speed_limit * self.metres / self.seconds

    def action(self, kind: str, own_parameters: dict[str, object] | None = None) -> Action:
        return Action(type=kind, id=fresh_id(), parameters=self.settings.actions.get(kind, {}) | (own_parameters or {}))

    def action_for(self, task: ScheduleTask) -> Action:
        if task.action:
            kind, parameters = task.action.type, dict(task.action.model_extra or {})
        else:
            kind, parameters = PICK if task.pickup else DROP if task.delivers or task.delivery else PLAIN_WORK, {}
        if kind == PLAIN_WORK:
            parameters = {"duration": task.duration * self.seconds} | parameters
        return self.action(kind, parameters)


def _require_drivable(scenario: ScheduleScenario) -> None:
    if scenario.layout is None:
        raise InputError(f"{scenario.name}: robots on a `broker` drive from node to node; give the scenario a `layout`")
    if scenario.following:
        problem = "`following` lets a robot enter a node that another has not cleared, which real robots must not do"
        raise InputError(f"{scenario.name}: {problem}; leave it out")
    for robot in scenario.robots:
        if set(robot.name) & set(NOT_IN_A_TOPIC):
            raise InputError(f"{scenario.name}: robot {robot.name!r} cannot be a serial number, which has no / + or #")
    for task in scenario.tasks:
        require_one_action(task)
