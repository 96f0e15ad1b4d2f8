"""Checks each answer of a dispatcher against the fleet's true state."""

from collections.abc import Iterator, Mapping
from typing import Any

from muster.problems.measured import units_of
from muster.problems.schedule.lanes.road_rule import RoadRule
from muster.simulation.fleet import Fleet
from muster.simulation.lanes import LaneRobot
from muster.simulation.robot import Robot

STATUSES = {"task": "working", "charge": "charging", "depot": "loading", "break": "resting"}
MAY_YET_COUNT = "counts only if"  # the words that mark a rejected report which is kept until its cause comes
GAUGE_ERROR = 0.01  # the allowed error in a believed charge, as a share of the battery


def false_claims(fleet: Fleet, line: Mapping[str, Any], answer: Mapping[str, Any]) -> Iterator[str]:
    """Yields what is false in an answer. A dispatcher is not blamed for what it could not know."""
    if "error" in answer:
        yield f"the line was refused: {answer['error']}"
        return
    for rejection in answer.get("rejected", ()):
        if MAY_YET_COUNT not in rejection["reason"] or fleet.radio.is_up_to_date:
            yield f"a true report was rejected: {rejection['reason']}"
    if answer["time"] != line["time"]:
        yield f"the answer is for the time {answer['time']}"
    if not fleet.radio.is_up_to_date:
        return
    for task in answer["unassigned"].keys() & fleet.floor.work.keys():
        yield f"{task!r} has begun, but is said to be left out: {answer['unassigned'][task]}"
    readings = {
        each["robot"]: each for each in line["events"] if each["event"] == "at" and each["time"] == line["time"]
    }
    for name, robot in fleet.robots.items():
        yield from _faults_in_an_order(fleet, robot, answer["next"].get(name))
        if belief := answer.get("robots", {}).get(name):
            yield from _faults_in_a_belief(robot, belief, readings.get(name, {}))


def collisions(fleet: Fleet) -> Iterator[str]:
    """Yields the collisions of the whole day, in words."""
    robots = [robot for robot in fleet.robots.values() if isinstance(robot, LaneRobot)]
    if layout := fleet.scenario.layout:
        rule = RoadRule(layout, {robot.name: robot.stated.radius for robot in robots}, fleet.scenario.following)
        at = units_of(fleet.scenario).exactly_at
        for one, other in rule.clashes({robot.name: robot.whole_path() for robot in robots}):
            yield f"at {at(other.start)}, a collision: {one.robot!r} and {other.robot!r} {rule.why(one, other)}"


def _faults_in_an_order(fleet: Fleet, robot: Robot, stop: Mapping[str, Any] | None) -> Iterator[str]:
    if stop and robot.is_out:
        yield f"{robot.name!r} is out, but is sent somewhere"
    if not (stop and "task" in stop):
        return
    name = stop["task"]
    if name in fleet.floor.work:
        yield f"{robot.name!r} is sent to {name!r}, which has begun"
    elif fleet.future.known_at[name] > fleet.now + 1e-9:
        yield f"{robot.name!r} is sent to {name!r}, which nobody knows of yet"
    elif not fleet.floor.tasks[name].admits(robot.stated):
        yield f"{robot.name!r} is sent to {name!r}, which it may not do"


def _faults_in_a_belief(robot: Robot, belief: Mapping[str, Any], reading: Mapping[str, Any]) -> Iterator[str]:
    """Checks what the answer says of a robot. Calls and breaks may be inferred, so only work and outages must match."""
    status = "out" if robot.is_out else STATUSES[robot.activity.sort] if robot.activity else "free"
    if {status, belief["status"]} & {"out", "working"} and status != belief["status"]:
        yield f"{robot.name!r} is {status}, but is said to be {belief['status']}"
    if "goods" in reading and set(belief["goods"]) != set(robot.goods):
        yield f"{robot.name!r} has {sorted(robot.goods)} on board, but is said to have {belief['goods']}"
    if (
        "charge" in reading
        and not robot.leg
        and abs(belief["charge"] - reading["charge"]) > GAUGE_ERROR * robot.stated.full_charge
    ):
        read, believed = reading["charge"], belief["charge"]
        yield f"{robot.name!r} has just read a charge of {read:.4g}, but is said to have {believed:.4g}"
