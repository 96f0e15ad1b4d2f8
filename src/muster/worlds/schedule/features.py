"""What a robot sees when it chooses its next task. Times are counted from when it is free, in typical tasks."""

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import CEILING, cap, flag, fmax, kernel, put
from muster.worlds.contract import IDLE, Observation
from muster.worlds.schedule.columns import (
    OUTLOOK_COLUMNS,
    EgoRaw,
    EgoResource,
    RobotCfm,
    RobotPhysics,
    RobotRaw,
    RobotResource,
    RowCfm,
    RowOutlook,
    RowPhysics,
    RowRaw,
    RowResource,
    RowTransition,
    Wanted,
)
from muster.worlds.schedule.kernel import Bank, fill_pool, is_legal
from muster.worlds.schedule.outlook import Scratch, estimate_start, look_ahead, pressure
from muster.worlds.schedule.tables import NOWHERE, PASS, Tables
from muster.worlds.skills import overlap, put_skills, weigh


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
    """Writes a row of `tasks`, and returns its utility: the need that the robot would meet per unit of time."""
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
        raw = RowRaw(
            dx=cap(dx),
            dy=cap(dy),
            is_pass=0.0,
            duration=cap(site.duration * per_time),
            need=cap(need / 2),
            blocked=flag(site.blockers > 0),
        )
        at = put(out, at, raw)
    if wanted.physics:
        physics = RowPhysics(
            travel=cap(travel * per_time),
            members=cap(site.members / 2),
            lateness=cap((arrival - site.ready) * flag(site.members > 0) * per_time),
            way_home=cap(way_home * per_time),
            homeward=cap((distances[robot.place, robot.end] / robot.speed - way_home) * per_time),
            chain=cap(site.chain * per_time / 2),
        )
        at = put(out, at, physics)
    if wanted.resource:
        crowd = 0.0
        for skill in range(len(levels)):
            crowd = fmax(crowd, tables.crowds[index, task, skill] * flag(levels[skill] > 0))
        resource = RowResource(
            gap=cap(gap / 2),
            closes=cap(closes),
            completes=flag(completes),
            spare=cap(weigh(levels, weights) - closes),
            pressure=cap(pressure(gaps, horizon, scratch) * per_time),
            crowd=cap(crowd / 2),
            is_legal=flag(legal),
        )
        at = put(out, at, resource)
        if legal:
            start, stand_in, team_travel, team_wait = estimate_start(tables, index, me, task, arrival, scratch)
            home_at = start + site.duration + way_home
            outlook = RowOutlook(
                start=cap((start - now) * per_time),
                wait=cap((start - arrival) * per_time),
                rival_lead=cap(fmax(-CEILING / 2, (arrival - stand_in) * per_time)),
                delay=cap((start - site.ready) * site.members * per_time / 2),
                team_travel=cap(team_travel * per_time / 2),
                team_wait=cap(team_wait * per_time / 2),
                rise=cap(fmax(home_at - episode.makespan, 0.0) * per_time),
                overrun=fmax(cap((home_at - horizon) * per_time / 2), -2.0),
            )
            put(out, at, outlook)
        at += OUTLOOK_COLUMNS
    if wanted.transition:
        transition = RowTransition(
            filled_share=1 - (gap - closes) / need if need else 1.0,
            releases=cap(site.members / 2) * flag(completes),
            opens_team=flag(not site.members and not completes),
        )
        at = put(out, at, transition)
    if wanted.skills:
        at = put_skills(out, put_skills(out, at, needs, weights), gaps, weights)
    if wanted.cfm:
        published = RowCfm(
            cfm_duration=cap(site.duration * per_time),
            cfm_travel=cap(travel * per_time),
            cfm_dx=cap(dx),
            cfm_dy=cap(dy),
            complete=flag(site.complete),
        )
        at = put(out, at, published)
        put_skills(out, put_skills(out, at, gaps, weights), needs, weights)
    return closes / (1 + (fmax(arrival, site.ready) - now) * per_time)


@kernel
def _describe_robot(
    tables: Tables, index: int, me: int, slot: int, horizon: float, wanted: Wanted, scratch: Scratch, out: Array
) -> None:
    """Writes `ego` if `slot` is the deciding robot, and otherwise that robot's row of `others`."""
    episode, weights, levels = tables.episodes[index], tables.skill_weights[index], tables.skills[index, slot]
    robot, mine, prospect = tables.robots[index, slot], tables.robots[index, me], scratch.prospects[slot]
    points, per_time, now, waiting = (tables.points[index], 1 / episode.time, mine.free_at, robot.waits_at != NOWHERE)
    dx = cap((points[prospect.place, 0] - points[mine.place, 0]) / episode.length)
    dy = cap((points[prospect.place, 1] - points[mine.place, 1]) / episode.length)
    at = 0
    if wanted.raw:
        raw = RobotRaw(
            dx=dx, dy=dy, skill=cap(weigh(levels, weights)), waiting=flag(waiting), passed=flag(robot.passed)
        )
        at = put(out, at, raw)
        if slot == me:
            at = put(out, at, EgoRaw(backlog=cap(episode.incomplete / episode.robots)))
    if wanted.physics:
        way_home = tables.distances[index, prospect.place, robot.end] * prospect.pace
        physics = RobotPhysics(
            free_in=cap((prospect.free_at - now) * per_time),
            distance=cap(tables.distances[index, mine.place, prospect.place] / episode.length),
            way_home=cap(way_home * per_time),
            slack=cap((episode.makespan - prospect.free_at - way_home) * per_time),
        )
        at = put(out, at, physics)
    if wanted.resource:
        resource = RobotResource(
            shared_skill=cap(overlap(levels, tables.skills[index, me], weights)),
            pressure=cap(pressure(levels, horizon, scratch) * per_time),
            team_gap=cap(weigh(tables.gaps[index, robot.waits_at], weights) / 2) if waiting else 0.0,
        )
        at = put(out, at, resource)
        if slot == me:
            own = EgoResource(
                half_filled=cap(4 * episode.half_filled / episode.robots), horizon=cap((horizon - now) * per_time / 4)
            )
            at = put(out, at, own)
    if wanted.skills:
        at = put_skills(out, at, levels, weights)
    if wanted.cfm:
        work_left = fmax(robot.free_at - fmax(now, robot.started_at), 0.0)
        published = RobotCfm(
            travel_left=cap(fmax(robot.arrives_at - now, 0.0) * per_time),
            work_left=cap(work_left * per_time),
            waited=cap(fmax(now - robot.arrives_at, 0.0) * flag(waiting) * per_time),
            cfm_dx=dx,
            cfm_dy=dy,
            working=flag(work_left > 0),
        )
        put_skills(out, put(out, at, published), levels, weights)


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
    """Fills in the observation of each deciding robot, given by its episode and its slot."""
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
            put(out.tasks[decider, PASS], 0, RowRaw(dx=0.0, dy=0.0, is_pass=1.0, duration=0.0, need=0.0, blocked=0.0))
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
