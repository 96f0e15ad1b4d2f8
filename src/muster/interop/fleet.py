"""A real fleet's present state, in the user's own names and units."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from muster.files.errors import InputError, brief
from muster.worlds.contract import Array
from muster.worlds.scenario import MAX_ROBOTS, MAX_SKILLS, MAX_TASKS, TOLERANCE


@dataclass(kw_only=True)
class DepotState:
    name: str
    position: tuple[float, float]


@dataclass(kw_only=True)
class TaskState:
    name: str
    position: tuple[float, float]
    amount: float  # still to deliver
    needs: Mapping[str, float] = field(default_factory=dict)


@dataclass(kw_only=True)
class RobotState:
    name: str
    position: tuple[float, float]
    speed: float
    capacity: float
    load: float
    rate: float = 1.0  # of loading and unloading
    skills: Mapping[str, float] = field(default_factory=dict)
    target: str | None = None  # a task or a depot; None while it holds
    arrived: bool = False  # it is at its target, even if its position is not exactly there
    out: bool = False
    kind: str | None = None


@dataclass(kw_only=True)
class FleetState:
    time: float  # in the unit of the speeds and rates
    robots: Sequence[RobotState]
    tasks: Sequence[TaskState]  # those that are known; finished ones may be left out
    depots: Sequence[DepotState]

    def require_sound(self) -> None:
        counts = len(self.robots), len(self.depots), len(self.tasks)
        if not (0 < counts[0] <= MAX_ROBOTS and counts[1] > 0 and sum(counts[1:]) <= MAX_TASKS):
            raise InputError(
                f"found {counts[0]} robots, {counts[1]} depots and {counts[2]} tasks; accepted: 1 to {MAX_ROBOTS:,} "
                f"robots, at least one depot, and {MAX_TASKS:,} targets"
            )
        if not np.isfinite(self.time):
            raise InputError(f"time: found {self.time}; expected a finite number")
        targets = [depot.name for depot in self.depots] + [task.name for task in self.tasks]
        for names in ([robot.name for robot in self.robots], targets):
            [(name, uses)] = Counter(names).most_common(1)
            if uses > 1:
                raise InputError(f"duplicate name {name!r}; each needs a name of its own")


def numbers(entries: Sequence[Any], field: str, least: float = -np.inf, shape: tuple[int, ...] = ()) -> Array:
    """One field of every entry, or an error that names the entry at fault."""

    def converted(chosen: Sequence[Any]) -> Array | None:
        try:
            values = np.array([getattr(entry, field) for entry in chosen], float).reshape(len(chosen), *shape)
        except (TypeError, ValueError):
            return None
        return values if (np.isfinite(values) & (values > least)).all() else None

    if (values := converted(entries)) is not None:
        return values
    culprit = next(entry for entry in entries if converted([entry]) is None)
    wanted = "[x, y]" if shape else "a number above 0" if least == 0 else "a number that is not negative"
    raise InputError(f"{culprit.name}: {field}: found {brief(getattr(culprit, field))}; expected {wanted}")


def skill_tables(robots: Sequence[RobotState], tasks: Sequence[TaskState], order: Sequence[str]) -> tuple[Array, Array]:
    """The robots' skills and the tasks' needs, with the skills in a policy's own order if it has one."""
    given = [*(robot.skills for robot in robots), *(task.needs for task in tasks)]
    found = sorted({skill for levels in given for skill in levels})
    names = list(order) or found
    if strangers := set(found) - set(names):
        raise InputError(f"the policy has weights for each skill ({', '.join(names)}), but none for {min(strangers)!r}")
    if len(names) > MAX_SKILLS:
        raise InputError(f"found {len(names)} skills; the limit is {MAX_SKILLS}")
    table = np.array([[levels.get(name, 0) for name in names] for levels in given], float)
    for entry, column in np.argwhere(~(np.isfinite(table) & (table >= 0))):
        raise InputError(
            f"{[*robots, *tasks][entry].name}: {names[column]}: found {table[entry, column]}; expected 0 or more"
        )
    skills, needs = table[: len(robots)], table[len(robots) :]
    for task, column in np.argwhere(needs - TOLERANCE > skills.sum(0)):
        raise InputError(
            f"task {tasks[task].name!r} needs {needs[task, column]:g} of {names[column]!r}, but the whole fleet has "
            f"{skills[:, column].sum():g}; keep a broken robot in the list, as `out`"
        )
    return skills, needs
