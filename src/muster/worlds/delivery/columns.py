"""The columns of a delivery robot's tables. `features` fills each block by name, and writes them in this order."""

from typing import NamedTuple

from muster.worlds.contract import Columns, names


class OtherRaw(NamedTuple):
    dx: float
    dy: float
    out: float


class RobotRaw(NamedTuple):
    speed: float
    capacity: float
    load: float
    load_share: float
    skill: float
    holding: float
    to_depot: float
    to_task: float


class OtherPhysics(NamedTuple):
    distance: float
    same_target: float


class RobotPhysics(NamedTuple):
    arrival: float
    present: float
    waited: float
    refill_time: float
    unload_time: float


class EgoPhysics(NamedTuple):
    backlog: float


class OtherResource(NamedTuple):
    shared_skill: float


class RobotResource(NamedTuple):
    target_gap: float
    target_left: float
    target_load: float
    key_member: float


class EgoRivals(NamedTuple):
    lead: float


class OtherRivals(NamedTuple):
    is_rival: float


class RowRaw(NamedTuple):
    dx: float
    dy: float
    is_hold: float
    is_depot: float
    is_task: float
    left: float
    need: float
    is_current: float
    was_last: float


class RowPhysics(NamedTuple):
    travel: float
    here: float
    onward: float
    detour: float
    members: float
    latest_arrival: float
    wait: float
    lateness: float
    rank: float


class RowResource(NamedTuple):
    committed: float
    uncovered: float
    brings: float
    finishes: float
    returning: float
    gap: float
    closes: float
    opens: float
    remaining: float
    is_covered: float
    fits: float
    help_time: float
    yield_: float


class RowTransition(NamedTuple):
    unlocks: float
    advances: float
    leaves_gap: float
    strands: float
    wasted_travel: float


class RowRivals(NamedTuple):
    rival_travel: float
    rival_lead: float
    rival_sooner: float
    rival_load_here: float


class Reconfiguration(NamedTuple):
    since_choice: float
    progress: float
    team_gap: float
    changes: float
    asked_by_gate: float


GROUPS = {
    "raw": Columns(ego=names(RobotRaw), others=names(OtherRaw, RobotRaw), tasks=names(RowRaw)),
    "physics": Columns(
        ego=names(RobotPhysics, EgoPhysics), others=names(OtherPhysics, RobotPhysics), tasks=names(RowPhysics)
    ),
    "resource": Columns(ego=names(RobotResource), others=names(OtherResource, RobotResource), tasks=names(RowResource)),
    "transition": Columns(tasks=names(RowTransition)),
    "rivals": Columns(ego=names(EgoRivals), others=names(OtherRivals), tasks=names(RowRivals)),
    "skills": Columns(ego=("skill:",), others=("skill:",), tasks=("need:", "gap:")),
}


class Wanted(NamedTuple):
    """Which of `GROUPS` to write."""

    raw: bool
    physics: bool
    resource: bool
    transition: bool
    rivals: bool
    skills: bool
