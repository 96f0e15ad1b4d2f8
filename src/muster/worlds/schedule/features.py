"""What a robot sees when it chooses its next task. Times are counted from when it is free, in typical tasks."""

from typing import NamedTuple

from muster.worlds.compiled import CEILING, cap, flag, kernel, most, put
from muster.worlds.contract import IDLE, Array, Columns, Observation
from muster.worlds.scenario import TOLERANCE
from muster.worlds.schedule.kernel import Bank, fill_pool, is_legal
from muster.worlds.schedule.outlook import Scratch, estimate_start, look_ahead, pressure
from muster.worlds.schedule.tables import NOWHERE, PASS, Tables
from muster.worlds.skills import overlap, put_skills, weigh

_PUBLISHED_ROBOT = ("travel_left", "work_left", "waited", "cfm_dx", "cfm_dy", "working", "cfm_skill:")
_ROBOT = {
    "raw": ("dx", "dy", "skill", "waiting", "passed"),
    "physics": ("free_in", "distance", "way_home", "slack"),
    "resource": ("shared_skill", "pressure", "team_gap"),
    "skills": ("skill:",),
}
GROUPS = {
    "raw": Columns(
        ego=(*_ROBOT["raw"], "backlog"),
        others=_ROBOT["raw"],
        tasks=("dx", "dy", "is_pass", "duration", "need", "blocked"),
    ),
    "physics": Columns(
        ego=_ROBOT["physics"],
        others=_ROBOT["physics"],
        tasks=("travel", "members", "lateness", "way_home", "homeward", "chain"),
    ),
    "resource": Columns(
        ego=(*_ROBOT["resource"], "half_filled", "horizon"),
        others=_ROBOT["resource"],
        tasks=(
            *("gap", "closes", "completes", "spare", "pressure", "crowd", "is_legal"),
            *("start", "wait", "rival_lead", "delay", "team_travel", "team_wait", "rise", "overrun"),
        ),
    ),
    "transition": Columns(tasks=("filled_share", "releases", "opens_team")),
    "skills": Columns(ego=_ROBOT["skills"], others=_ROBOT["skills"], tasks=("need:", "gap:")),
    # The inputs of HeteroMRTA's network, and no more.
    "cfm": Columns(
        ego=_PUBLISHED_ROBOT,
        others=_PUBLISHED_ROBOT,
        tasks=("cfm_duration", "cfm_travel", "cfm_dx", "cfm_dy", "complete", "cfm_gap:", "cfm_need:"),
    ),
}


class Wanted(NamedTuple):
    """Which of `GROUPS` to write."""

    raw: bool
    physics: bool
    resource: bool
    transition: bool
    skills: bool
    cfm: bool


@kernel
def _describe_task(
    tables: Tables,
    index: int,
    me: int,
    task: int,
    legal: bool,
    horizon: float,
    wanted: Wanted,
    scratch: Scratch,
    out: Array,
) -> float:
    """Writes a row of `tasks`, and returns its utility: the need that I would meet for each unit of time."""
    episode, robot, site = tables.episodes[index], tables.robots[index, me], tables.tasks[index, task]
    weights, levels, needs, gaps = (
        tables.skill_weights[index],
        tables.skills[index, me],
        tables.needs[index, task],
        tables.gaps[index, task],
    )
    points, distances, per_time, now = (tables.points[index], tables.distances[index], 1 / episode.time, robot.free_at)
    dx, dy = (
        (points[task, 0] - points[robot.place, 0]) / episode.length,
        (points[task, 1] - points[robot.place, 1]) / episode.length,
    )
    travel, way_home = distances[robot.place, task] / robot.speed, distances[task, robot.end] / robot.speed
    need, gap, closes, arrival = (
        weigh(needs, weights),
        weigh(gaps, weights),
        overlap(levels, gaps, weights),
        now + travel,
    )
    completes = legal and gap - closes <= TOLERANCE
    at = 0
    if wanted.raw:
        at = put(
            out, at, (cap(dx), cap(dy), 0.0, cap(site.duration * per_time), cap(need / 2), flag(site.blockers > 0))
        )
    if wanted.physics:
        homeward = distances[robot.place, robot.end] / robot.speed - way_home
        lateness = (arrival - site.ready) * flag(site.members > 0)
        at = put(
            out, at, (cap(travel * per_time), cap(site.members / 2), cap(lateness * per_time), cap(way_home * per_time))
        )
        at = put(out, at, (cap(homeward * per_time), cap(site.chain * per_time / 2)))
    if wanted.resource:
        crowd = 0.0
        for skill in range(len(levels)):
            crowd = most(crowd, tables.crowds[index, task, skill] * (levels[skill] > 0))
        at = put(out, at, (cap(gap / 2), cap(closes), flag(completes), cap(weigh(levels, weights) - closes)))
        at = put(out, at, (cap(pressure(gaps, horizon, scratch) * per_time), cap(crowd / 2), flag(legal)))
        if legal:
            start, stand_in, team_travel, team_wait = estimate_start(tables, index, me, task, arrival, scratch)
            home_at, lead = (start + site.duration + way_home, most(-CEILING / 2, (arrival - stand_in) * per_time))
            put(out, at, (cap((start - now) * per_time), cap((start - arrival) * per_time), cap(lead)))
            put(out, at + 3, (cap((start - site.ready) * site.members * per_time / 2), cap(team_travel * per_time / 2)))
            put(out, at + 5, (cap(team_wait * per_time / 2), cap(most(home_at - episode.makespan, 0.0) * per_time)))
            put(out, at + 7, (most(cap((home_at - horizon) * per_time / 2), -2.0),))
        at += 8
    if wanted.transition:
        filled = 1 - (gap - closes) / need if need else 1.0
        at = put(out, at, (filled, cap(site.members / 2) * flag(completes), flag(not site.members and not completes)))
    if wanted.skills:
        at = put_skills(out, put_skills(out, at, needs, weights), gaps, weights)
    if wanted.cfm:
        at = put(
            out, at, (cap(site.duration * per_time), cap(travel * per_time), cap(dx), cap(dy), flag(site.complete))
        )
        put_skills(out, put_skills(out, at, gaps, weights), needs, weights)
    return closes / (1 + (most(arrival, site.ready) - now) * per_time)


@kernel
def _describe_robot(
    tables: Tables, index: int, me: int, slot: int, horizon: float, wanted: Wanted, scratch: Scratch, out: Array
) -> None:
    """Writes `ego` when the robot is me, and otherwise its row of `others`."""
    episode, weights, levels = tables.episodes[index], tables.skill_weights[index], tables.skills[index, slot]
    robot, mine, prospect = tables.robots[index, slot], tables.robots[index, me], scratch.prospects[slot]
    points, per_time, now, waiting = (tables.points[index], 1 / episode.time, mine.free_at, robot.waits_at != NOWHERE)
    dx = cap((points[prospect.place, 0] - points[mine.place, 0]) / episode.length)
    dy = cap((points[prospect.place, 1] - points[mine.place, 1]) / episode.length)
    at = 0
    if wanted.raw:
        at = put(out, at, (dx, dy, cap(weigh(levels, weights)), flag(waiting), flag(robot.passed)))
        if slot == me:
            at = put(out, at, (cap(episode.incomplete / episode.robots),))
    if wanted.physics:
        way_home = tables.distances[index, prospect.place, robot.end] * prospect.pace
        at = put(
            out,
            at,
            (
                cap((prospect.free_at - now) * per_time),
                cap(tables.distances[index, mine.place, prospect.place] / episode.length),
            ),
        )
        at = put(out, at, (cap(way_home * per_time), cap((episode.makespan - prospect.free_at - way_home) * per_time)))
    if wanted.resource:
        team_gap = weigh(tables.gaps[index, robot.waits_at], weights) if waiting else 0.0
        shared = overlap(levels, tables.skills[index, me], weights)
        at = put(out, at, (cap(shared), cap(pressure(levels, horizon, scratch) * per_time), cap(team_gap / 2)))
        if slot == me:
            at = put(out, at, (cap(4 * episode.half_filled / episode.robots), cap((horizon - now) * per_time / 4)))
    if wanted.skills:
        at = put_skills(out, at, levels, weights)
    if wanted.cfm:
        travel_left, work_left = (
            most(robot.arrives_at - now, 0.0),
            most(robot.free_at - most(now, robot.started_at), 0.0),
        )
        waited = most(now - robot.arrives_at, 0.0) * flag(waiting)
        at = put(out, at, (cap(travel_left * per_time), cap(work_left * per_time), cap(waited * per_time)))
        put_skills(out, put(out, at, (dx, dy, flag(work_left > 0))), levels, weights)


@kernel
def observe(
    tables: Tables,
    episodes: Array,
    slots: Array,
    max_open: int,
    wanted: Wanted,
    bank: Bank,
    scratch: Scratch,
    out: Observation,
) -> None:
    for decider, (index, me) in enumerate(zip(episodes, slots)):
        episode = tables.episodes[index]
        fill_pool(tables, index, me, bank)
        horizon = look_ahead(tables, index, tables.robots[index, me].free_at, scratch)
        out.tasks_mask[decider, PASS], out.legal[decider, PASS], out.row_type[decider, PASS] = (
            True,
            episode.may_pass,
            IDLE,
        )
        if wanted.raw:
            put(out.tasks[decider, PASS], 0, (0.0, 0.0, 1.0))
        for task in range(episode.tasks):
            if tables.tasks[index, task].complete and not wanted.cfm:
                continue
            legal = is_legal(tables, index, me, task, max_open, bank.pool)
            out.tasks_mask[decider, 1 + task], out.legal[decider, 1 + task] = True, legal
            utility = _describe_task(
                tables, index, me, task, legal, horizon, wanted, scratch, out.tasks[decider, 1 + task]
            )
            if out.utility.shape[1]:
                out.utility[decider, 1 + task] = utility
        for slot in range(episode.robots):
            _describe_robot(
                tables,
                index,
                me,
                slot,
                horizon,
                wanted,
                scratch,
                out.ego[decider] if slot == me else out.others[decider, slot],
            )
            waits_at = tables.robots[index, slot].waits_at
            out.others_mask[decider, slot] = slot != me
            out.others_row[decider, slot] = NOWHERE if waits_at == NOWHERE else 1 + waits_at
        out.kind[decider] = tables.robots[index, me].kind
