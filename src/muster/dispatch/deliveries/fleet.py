"""A real fleet's present state, in the user's own names and units."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

import numpy as np

from muster.arithmetic import TOLERANCE, Array, meets
from muster.files.errors import InputError, brief, unknown
from muster.problems.delivery.plane import fault_in, on_plane
from muster.problems.scenario import MAX_ROBOTS, MAX_SKILLS, MAX_TASKS, kind_of, skill_name
from muster.worlds.contract import Needs


@dataclass(kw_only=True)
class DepotState:
    """A depot of a delivery fleet, as it is now.

    Attributes:
        name: A name that no other depot or task has.
        position: Where the depot is.
        stock: The amount of goods that it has left. By default it never runs out.
    """

    name: str
    position: tuple[float, float]
    stock: float | None = None


@dataclass(kw_only=True)
class TaskState:
    """A task of a delivery fleet, as it is now.

    Attributes:
        name: A name that no other task or depot has.
        position: Where the goods are to be delivered.
        amount: The amount that is still to be delivered.
        needs: The level of each skill that the team must have in total. Skills match in any letter case.
    """

    name: str
    position: tuple[float, float]
    amount: float
    needs: Mapping[str, float] = field(default_factory=dict)


@dataclass(kw_only=True)
class RobotState:
    """A robot of a delivery fleet, as it is now.

    Attributes:
        name: A name that no other robot has.
        position: Where the robot is.
        speed: The distance that it covers in one unit of time.
        capacity: The most that it can carry.
        load: The amount that it has on board.
        rate: The amount that it loads or unloads in one unit of time.
        skills: Its level of each skill.
        target: The task or depot that it is heading for or standing at, or None while it holds.
        arrived: Set this when the robot is at its target, but its position is not exactly the target's.
        out: Set this while the robot is broken down, and keep it in the list.
        kind: The robot's kind, for a policy that tells kinds apart.
    """

    name: str
    position: tuple[float, float]
    speed: float
    capacity: float
    load: float
    rate: float = 1.0
    skills: Mapping[str, float] = field(default_factory=dict)
    target: str | None = None
    arrived: bool = False
    out: bool = False
    kind: str | None = None


class Unreadable(str):
    """The reason why an entry could not be read. The entry's stand-in carries it as its `position`."""


Entry = TypeVar("Entry", RobotState, TaskState, DepotState)


@dataclass(kw_only=True)
class FleetState:
    """The whole state of a delivery fleet at one time, which a `Dispatcher` takes in each call.

    Attributes:
        time: The present time, in the unit of time that the speeds and rates use.
        robots: All the robots, including those that are out.
        tasks: The tasks that are known. Finished ones may be left out.
        depots: The depots, of which there must be at least one.
        coordinates: With "latlon", positions are in degrees and speeds in metres.
    """

    time: float
    robots: Sequence[RobotState]
    tasks: Sequence[TaskState]
    depots: Sequence[DepotState]
    coordinates: Literal["xy", "latlon"] = "xy"

    def require_sound(self) -> None:
        """Raises an `InputError` if the state as a whole cannot be used, as with no depot or a duplicate name."""
        counts = len(self.robots), len(self.depots), len(self.tasks)
        if not (0 < counts[0] <= MAX_ROBOTS and counts[1] > 0 and sum(counts[1:]) <= MAX_TASKS):
            raise InputError(
                f"found {counts[0]} robots, {counts[1]} depots and {counts[2]} tasks; accepted: 1 to {MAX_ROBOTS:,} "
                f"robots, at least one depot, and {MAX_TASKS:,} targets"
            )
        if not np.isfinite(self.time):
            raise InputError(f"time: found {self.time}; expected a finite number")
        if self.coordinates not in ("xy", "latlon"):
            raise InputError(f"coordinates: found {brief(self.coordinates)}; accepted: xy, latlon")
        targets = [depot.name for depot in self.depots] + [task.name for task in self.tasks]
        for names in ([robot.name for robot in self.robots], targets):
            [(name, uses)] = Counter(names).most_common(1)
            if uses > 1:
                raise InputError(f"duplicate name {name!r}; each needs a name of its own")


def usable_part(state: FleetState, needs: Needs) -> tuple[FleetState, dict[str, str]]:
    """Returns the robots, depots and unfinished tasks that can be dispatched, on a plane, and the others' faults."""
    faults: dict[str, str] = {}
    state = _with_folded_skills(state, faults)
    places = (depot.position for depot in state.depots if _is_point(depot.position))
    centre = next((place for place in places if not fault_in(place, place)), (0.0, 0.0))

    def flattened(entry: Entry) -> Iterator[Entry]:
        if fault := fault_in(entry.position, centre):
            faults[entry.name] = f"position: {fault}"
        else:
            yield replace(entry, position=on_plane(entry.position, centre))

    is_suspect = bool(needs.kinds or needs.skills) or not _has_sound_numbers(state)

    def sound(entries: Sequence[Entry]) -> list[Entry]:
        found = {entry.name: fault for entry in entries if (fault := _fault(entry, needs))} if is_suspect else {}
        faults.update(found)
        kept = [entry for entry in entries if entry.name not in found]
        return kept if state.coordinates == "xy" else [flat for entry in kept for flat in flattened(entry)]

    robots, depots = sound(state.robots), sound(state.depots)
    if not (depots and any(robot.capacity for robot in robots)):
        causes = "; ".join(f"{name}: {fault}" for name, fault in faults.items()) or "every capacity is 0"
        raise InputError(f"{causes}. It takes at least one depot, and one robot that can carry goods")
    empty = (depot for depot in depots if depot.stock is not None and depot.stock <= TOLERANCE)
    faults |= {depot.name: "its stock is used up" for depot in empty}
    supply: dict[str, float] = {}
    for skill, level in (pair for robot in robots for pair in robot.skills.items()):
        supply[skill] = supply.get(skill, 0) + level
    if len(supply) > MAX_SKILLS:
        raise InputError(f"found {len(supply)} skills; the limit is {MAX_SKILLS}")
    tasks = []
    for task in (task for task in sound(state.tasks) if task.amount > TOLERANCE):
        for skill, need in task.needs.items():
            if not meets(supply.get(skill, 0), need):
                faults[task.name] = f"it needs {need:g} of {skill!r}, but the whole fleet has {supply.get(skill, 0):g}"
                break
        else:
            tasks.append(task)
    return FleetState(time=state.time, robots=robots, tasks=tasks, depots=depots), faults


def _with_folded_skills(state: FleetState, faults: dict[str, str]) -> FleetState:
    """Folds the letter case of skills, as a scenario does. An entry that then names a skill twice is left out."""

    def folded(entries: Sequence[Any], field: str) -> Iterator[Any]:
        for entry in entries:
            levels = getattr(entry, field)
            if not isinstance(levels, Mapping) or all(name == skill_name(name) for name in levels):
                yield entry
            elif len(named := {skill_name(name): level for name, level in levels.items()}) == len(levels):
                yield replace(entry, **{field: named})
            else:
                faults[entry.name] = f"two of its {field} differ only in letter case: {brief([*levels])}"

    return replace(state, robots=[*folded(state.robots, "skills")], tasks=[*folded(state.tasks, "needs")])


def _has_sound_numbers(state: FleetState) -> bool:
    """Checks all numbers at once, which is many times faster than looking for each entry's fault."""
    robots, tasks = state.robots, state.tasks
    try:
        levels = [level for robot in robots for level in robot.skills.values()]
        levels += [level for task in tasks for level in task.needs.values()]
        levels += [depot.stock for depot in state.depots if depot.stock is not None]
        amounts = [
            *levels,
            *(task.amount for task in tasks),
            *(each for one in robots for each in (one.capacity, one.load)),
        ]
        paces = [each for robot in robots for each in (robot.speed, robot.rate)]
        points = [x + y for entries in (robots, tasks, state.depots) for x, y in (each.position for each in entries)]
        return math.isfinite(sum(amounts) + sum(paces) + sum(points)) and min(amounts) >= 0 < min(paces)
    except (AttributeError, TypeError, ValueError):
        return False


def _fault(entry: Entry, needs: Needs) -> str | None:
    if isinstance(entry.position, Unreadable):
        return str(entry.position)
    if not _is_point(entry.position):
        return f"position: found {brief(entry.position)}; expected [x, y]"
    if isinstance(entry, RobotState):
        amounts = {"speed": entry.speed, "rate": entry.rate, "capacity": entry.capacity, "load": entry.load}
        if needs.kinds and kind_of(entry) not in needs.kinds:
            return unknown("kind", kind_of(entry), needs.kinds)
        return _wrong_number(amounts, ("speed", "rate")) or _wrong_levels(entry.skills, needs)
    if isinstance(entry, TaskState):
        return _wrong_number({"amount": entry.amount}) or _wrong_levels(entry.needs, needs)
    return None if entry.stock is None else _wrong_number({"stock": entry.stock})


def _is_point(position: Any) -> bool:
    try:
        x, y = position
        return math.isfinite(x) and math.isfinite(y)
    except (TypeError, ValueError):
        return False


def _wrong_number(numbers: Mapping[str, float], positive: Sequence[str] = ()) -> str | None:
    for name, number in numbers.items():
        with suppress(TypeError):
            if (0 if name in positive else -TOLERANCE) < number < math.inf:
                continue
        return f"{name}: found {brief(number)}; expected {'a number above 0' if name in positive else '0 or more'}"
    return None


def _wrong_levels(levels: Mapping[str, float], needs: Needs) -> str | None:
    if not isinstance(levels, Mapping):
        return f"found {brief(levels)}; expected a level for each skill"
    if needs.skills and (strangers := levels.keys() - needs.skills):
        return f"the policy has weights for each skill ({', '.join(needs.skills)}), but none for {min(strangers)!r}"
    return _wrong_number(levels)


def skill_tables(state: FleetState, order: Sequence[str]) -> tuple[Array, Array]:
    """The robots' skills and the tasks' needs, with the skills in a policy's own order if it has one."""
    given = [*(robot.skills for robot in state.robots), *(task.needs for task in state.tasks)]
    names = list(order) or sorted({skill for robot in state.robots for skill in robot.skills})
    table = np.array([levels.get(name, 0) for levels in given for name in names], float).reshape(len(given), len(names))
    return table[: len(state.robots)], table[len(state.robots) :]
