"""The columns of a schedule robot's tables. `features` fills each block by name, and writes them in this order."""

from typing import NamedTuple

from muster.worlds.contract import Columns, names


class RobotRaw(NamedTuple):
    dx: float
    dy: float
    skill: float
    waiting: float
    passed: float


class EgoRaw(NamedTuple):
    backlog: float


class RobotPhysics(NamedTuple):
    free_in: float
    distance: float
    way_home: float
    slack: float


class RobotResource(NamedTuple):
    shared_skill: float
    pressure: float
    team_gap: float


class EgoResource(NamedTuple):
    half_filled: float
    horizon: float


class RobotCfm(NamedTuple):
    travel_left: float
    work_left: float
    waited: float
    cfm_dx: float
    cfm_dy: float
    working: float


class RowRaw(NamedTuple):
    dx: float
    dy: float
    is_pass: float
    duration: float
    need: float
    blocked: float


class RowPhysics(NamedTuple):
    travel: float
    members: float
    lateness: float
    way_home: float
    homeward: float
    chain: float


class RowResource(NamedTuple):
    gap: float
    closes: float
    completes: float
    spare: float
    pressure: float
    crowd: float
    is_legal: float


class RowOutlook(NamedTuple):
    """What would follow if I joined. Zero where I may not."""

    start: float
    wait: float
    rival_lead: float
    delay: float
    team_travel: float
    team_wait: float
    rise: float
    overrun: float


class RowTransition(NamedTuple):
    filled_share: float
    releases: float
    opens_team: float


class RowCfm(NamedTuple):
    cfm_duration: float
    cfm_travel: float
    cfm_dx: float
    cfm_dy: float
    complete: float


GROUPS = {
    "raw": Columns(ego=names(RobotRaw, EgoRaw), others=names(RobotRaw), tasks=names(RowRaw)),
    "physics": Columns(ego=names(RobotPhysics), others=names(RobotPhysics), tasks=names(RowPhysics)),
    "resource": Columns(
        ego=names(RobotResource, EgoResource), others=names(RobotResource), tasks=names(RowResource, RowOutlook)
    ),
    "transition": Columns(tasks=names(RowTransition)),
    "skills": Columns(ego=("skill:",), others=("skill:",), tasks=("need:", "gap:")),
    # The inputs of HeteroMRTA's network, and no more.
    "cfm": Columns(
        ego=names(RobotCfm, "cfm_skill:"),
        others=names(RobotCfm, "cfm_skill:"),
        tasks=names(RowCfm, "cfm_gap:", "cfm_need:"),
    ),
}
OUTLOOK_COLUMNS = len(RowOutlook._fields)


class Wanted(NamedTuple):
    """Which of `GROUPS` to write."""

    raw: bool
    physics: bool
    resource: bool
    transition: bool
    skills: bool
    cfm: bool
