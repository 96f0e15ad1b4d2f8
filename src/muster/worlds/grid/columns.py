"""The columns of a grid robot's tables. `features` fills each block by name, and writes them in this order."""

from typing import NamedTuple

from muster.worlds.contract import Columns, names


class EgoRaw(NamedTuple):
    tasks: float
    robots: float
    wall_dx: float
    wall_dy: float


class EgoPhysics(NamedTuple):
    task_dx: float
    task_dy: float
    robot_dx: float
    robot_dy: float
    intent_dx: float
    intent_dy: float


class EgoResource(NamedTuple):
    best_yield: float


class OtherRaw(NamedTuple):
    dx: float
    dy: float


class OtherPhysics(NamedTuple):
    distance: float


class OtherResource(NamedTuple):
    at_task: float


class RowRaw(NamedTuple):
    dx: float
    dy: float
    is_task: float
    is_wall: float
    level: float
    worth: float
    intended: float


class RowPhysics(NamedTuple):
    travel: float
    beside: float
    beeline: float
    to_tasks: float
    to_robots: float
    to_intent: float
    to_wall: float
    blocked: float


class RowResource(NamedTuple):
    pushers: float
    closer: float
    level_with: float
    lacking: float
    completes: float
    surplus: float
    team_time: float
    team_travel: float
    intended_near: float
    room: float
    worth_near: float
    yield_: float
    regret: float


GROUPS = {
    "raw": Columns(ego=names(EgoRaw), others=names(OtherRaw), tasks=names(RowRaw)),
    "physics": Columns(ego=names(EgoPhysics), others=names(OtherPhysics), tasks=names(RowPhysics)),
    "resource": Columns(ego=names(EgoResource), others=names(OtherResource), tasks=names(RowResource)),
}
# From the end of a row, since the regret is known only once all rows are written.
YIELD, REGRET = (RowResource._fields.index(name) - len(RowResource._fields) for name in ("yield_", "regret"))


class Wanted(NamedTuple):
    """Which of `GROUPS` to write."""

    raw: bool
    physics: bool
    resource: bool
